"""The fields of an entry, which is one piece of work in the queue. They are stored as its file's front matter."""

import posixpath
import re
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from fleet.clock import Duration
from gate.model.events import Kind, Reason, State
from gate.model.ids import ID_RULE, is_id
from gate.model.wording import is_blank

FORMAT = 1
DEFAULT_PRIORITY = 100
PRIORITY_LIMIT = 1_000_000_000  # on either side of 0
MOST_REPEATS = 10_000
NO_CONTRACT = "it has no contract yet: give it a command that proves it, ask for a new test, or leave it unverified"
TASK = "task"  # the class of an entry that was given none
PLAN_PREFIX = "proposal-"  # starts the digest of a plan that needs approval
_STATE_WORDS: dict[str | None, str] = {None: "missing", "in_progress": "in progress", "review": "in review"}
_FLAG_BY_CONTRACT_KEY = {
    "run": "--run",
    "unverified": "--unverified",
    "new_test": "--new-test",
    "repeat_runs": "--repeat",
}

ContractKind = Literal["lens", "verify", "new-test", "repeat", "unverified", "run", "measure"]
ApprovalKind = Literal["repair", "plan", "verify", "outside"]
AwareDatetime = Annotated[datetime, Meta(tz=True, title="a time with its zone, such as 2027-01-31T04:15:00Z")]
StoredCount = Annotated[int, Meta(ge=0, le=10**15, title="a count, which the gate keeps")]
RepeatRuns = Annotated[int, Meta(ge=2, le=MOST_REPEATS, title="a number of runs from 2 to 10,000")]
Priority = Annotated[int, Meta(ge=-PRIORITY_LIMIT, le=PRIORITY_LIMIT, title="a whole number within a billion of 0")]


class FrontMatterPart(Struct, kw_only=True, omit_defaults=True):
    """Base class of all that front matter holds. A field with its default value is not written."""


class Lease(FrontMatterPart):
    """A holder's exclusive right to work on an entry.

    `proof` is the digest of the holder's token, so that reading the queue grants nothing.
    `window` is the end of the assignment that was accepted. The lease does not run out before it.
    `process` names the process with which the lease ends.
    `verify`, `contract` and `repeat_runs` are the entry's at the claim.
    `allowance_usd` is what its agent may spend, and is charged in full if its process dies.
    """

    holder: str
    proof: str = ""
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    length: Duration | None = None
    window: AwareDatetime | None = None
    process: str | None = None
    verify: str | None = None
    contract: ContractKind | None = None
    repeat_runs: RepeatRuns | None = None
    by_night: bool = False
    allowance_usd: Annotated[float, Meta(ge=0, le=1e6, title="a number of dollars, which the gate keeps")] = 0.0


class Assignment(FrontMatterPart):
    """A reservation: until `until`, only the worker `to` may claim the entry.

    If the worker is `expected` to claim it, letting the time run out counts as a miss.
    """

    to: str
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    expected: bool = False


class Acceptance(FrontMatterPart):
    """Which worker took up an assignment, and when."""

    by: str
    at: AwareDatetime


class WorkerMessage(FrontMatterPart):
    """Marks an entry as one worker's request to another, and holds the reply."""

    id: str
    sender: str
    to: str
    reply: str | None = None
    declined: bool = False


class Review(FrontMatterPart):
    """Verified work on a branch, which waits for a merge.

    `commit` is this entry's commit, and `tip` is the branch's last, since several entries may share a branch.
    `repaired` work was made by the desk itself, and `checked` work passed the check that has `check_digest`.
    Work that is not `judged_in_full` was judged by an exit status alone, and is judged again before it merges.
    `pushed` work starts from the remote's base and is published there. `request` is its number on the forge.
    `flags` say why it is not simply verified. `waived` work failed its contract, and the owner approved it even so.
    Work that `needs_approval` changes hooks or CI, and is not pushed until the owner has `approved` that.
    A `recurring` review is a chore's, which refreshes it. Until the branch has moved, it is at the tip it `replaces`.
    The branch of a `revised` review is one entry's alone, and all its commits were judged together.
    """

    branch: str
    commit: str
    tip: str
    base: str
    url: str | None = None
    published: bool = False
    repaired: bool = False
    checked: bool = False
    check_digest: str | None = None
    judged_in_full: bool = False
    pushed: bool = False
    request: int | None = None
    opened: AwareDatetime | None = None
    flags: list[str] = []
    waived: bool = False
    needs_approval: bool = False
    approved: bool = False
    recurring: bool = False
    replaces: str | None = None
    revised: bool = False


class Feedback(FrontMatterPart):
    """What the owner, a writer on the forge or CI said of a review. Its `id` keeps it from being heard twice.

    It `asks` for a revision, or else is only a comment. Once it is `settled`, its text is no longer kept.
    """

    id: str
    by: str
    text: str = ""
    file: str | None = None
    line: int | None = None
    asks: bool = False
    settled: bool = False


class ChoreOrigin(FrontMatterPart):
    """The chore that filed an entry. `terms` and `diff` are digests of what it does, and of the change that it made."""

    name: str
    terms: str = ""
    recipe: str | None = None
    diff: str | None = None


class Measure(FrontMatterPart):
    """A command that prints a number, and the way in which work must move that number."""

    command: str
    goal: Literal["lower", "higher"]
    stop_at: float | None = None


class StoredFinding(FrontMatterPart):
    """One finding of an entry that a lens filed. A `spared` one was left out of the work under review."""

    subject: str
    line: int = 0
    repair: str | None = None
    spared: bool = False


class Terms(FrontMatterPart, kw_only=True):
    """The fields that whoever files an entry chooses."""

    project: str
    title: str
    kind: Kind = "task"
    cls: str = field(default=TASK, name="class")
    verify: str | None = None
    run: str | None = None
    new_test: bool = False
    repeat_runs: RepeatRuns | None = None
    unverified: bool = False
    check_only: bool = False
    after: list[str] = []
    locks: list[str] = []
    protect: list[str] | None = None
    priority: Priority = DEFAULT_PRIORITY
    estimate: Duration | None = None
    retry_safe: bool = True


class FrontMatter(Terms, kw_only=True):
    """Every key of the front matter that the gate knows: the terms, and what the gate itself records."""

    state: State = "pending"
    needs: Literal["owner"] | None = None
    reason: Reason | None = None
    why: str = ""
    snoozed: AwareDatetime | None = None
    key: str | None = None  # on a lens's entry, the digest of its project, class and file
    file: str | None = None
    findings: list[StoredFinding] = []
    chore: ChoreOrigin | None = None
    measure: Measure | None = None
    requested: bool = False  # someone asked for its findings with `add --finding`, so they need no `allow`
    described: str | None = None  # the digest of the title, locks and facts, as its lens wrote them
    returns: str | None = None  # the id of a done entry whose finding has come back
    repair_failed: bool = False
    approval: str | None = None  # the digest of what the owner was asked to approve
    approved: str | None = None  # the digest of what the owner did approve
    approved_plan: str | None = None  # kept here once another kind of approval has taken the two keys above
    tests: list[str] = []  # on an entry that the watch filed, the only tests that its work must turn green
    culprit: str | None = None  # on a red base, the first bad commit
    red_at: str | None = None  # a commit at which the desk saw the contract fail
    judged: str | None = None  # the digest of the contract that `red_at` and `review` speak of
    proposed_on: str | None = None  # the digest of the facts when the proposal was written
    unvouched: bool = False  # a child or a remote worker wrote `verify`, and the owner has not approved it
    filed_outside: bool = False  # one of them filed it outside its own projects, and the owner has not approved it
    assignment: Assignment | None = None
    accepted: Acceptance | None = None
    misses: StoredCount = 0
    message: WorkerMessage | None = None
    lease: Lease | None = None
    review: Review | None = None
    kept_work: Review | None = None  # of the last try that failed, as the review that approving it would make
    revises: Review | None = None  # the review that was sent back, until its revision ends
    revisions: StoredCount = 0  # how often the review was sent back
    feedback: list[Feedback] = []
    by: str = "owner"
    created: AwareDatetime | None = None
    since: AwareDatetime | None = None
    version: StoredCount = 0
    format: int = FORMAT


class Entry(FrontMatter, kw_only=True):
    """The front matter, the id from the file's name, the kind of its contract, and what the attempt lines add up to."""

    id: str
    contract: ContractKind | None = None
    fruitless: int = 0  # how many nights were fruitless
    tried: str | None = None  # the night of the last try that counts

    @property
    def is_open(self) -> bool:
        return self.state not in ("done", "dropped")

    @property
    def command(self) -> str | None:
        """The shell command of its contract, of whichever kind that is."""
        return self.measure.command if self.measure else self.run or self.verify

    @property
    def lacks_contract(self) -> bool:
        return self.state == "pending" and self.kind == "task" and self.contract is None

    @property
    def has_repair(self) -> bool:
        """Whether its lens offers a repair that has not failed, so that the night can mend it at no cost."""
        return not self.repair_failed and any(finding.repair is not None for finding in self.findings)

    @property
    def approval_kind(self) -> ApprovalKind | None:
        """What `approval` covers. Besides a plan, a lens's entry can only ask for its repair, any other its verify."""
        if self.filed_outside:
            return "outside"
        if self.approval is None:
            return None
        if self.approval.startswith(PLAN_PREFIX):
            return "plan"
        return "repair" if self.contract == "lens" else "verify"

    @property
    def flags(self) -> list[str]:
        """Why the work in its review is not simply verified."""
        return self.review.flags if self.review else []

    @property
    def push_needs_approval(self) -> bool:
        """Whether the work in its review stays off the remote until the owner approves it."""
        return self.state == "review" and self.review is not None and self.review.needs_approval

    @property
    def holder(self) -> str | None:
        return self.lease.holder if self.lease else None

    @property
    def expected(self) -> bool:
        """Whether the entry is assigned to a worker who is expected to claim it."""
        return self.state == "pending" and self.assignment is not None and self.assignment.expected

    def normalize(self) -> None:
        """Bring what was typed into one spelling, and set `contract`. Raises ValueError for an invalid value."""
        if self.verify and is_blank(self.verify):  # The verbs refuse it, but a file may hold it.
            self.verify = None
        self.contract = self._contract_kind()
        self._refuse_mixed_contract()
        self.title = self.title.strip()
        if not self.title:
            raise ValueError("the title is empty")
        if self.after:
            ids = re.findall(r"[^\s,]+", " ".join(self.after).lower())
            self.after = list(dict.fromkeys(ids))
        for other in self.after:
            if not is_id(other):
                raise ValueError(f"after: {other!r} is not {ID_RULE}")
        self.locks = [_path_inside_repository("locks", path) for path in self.locks]
        if self.protect:
            self.protect = [_path_inside_repository("protect", path) for path in self.protect]
        for lock in self.locks:
            # The gate could not tell whether two patterns overlap. A lens names only real files.
            if self.contract != "lens" and is_pattern(lock):
                raise ValueError(f"locks: {lock!r} is a pattern; name each file, or a folder")

    def _contract_kind(self) -> ContractKind | None:
        if self.key:
            return "lens"
        if self.measure:
            return "measure"
        if self.run or self.chore:
            return "run"
        if self.unverified:
            return "unverified"
        if self.new_test:
            return "new-test"
        if not self.verify:
            return None
        return "repeat" if self.repeat_runs else "verify"

    def _refuse_mixed_contract(self) -> None:
        """Raise ValueError, naming a key, if the terms ask for two contracts or for half of one."""
        if self.run is not None and not self.run.strip():
            raise ValueError("run: the command is empty")
        if self.run and self.verify:
            raise ValueError("run: --run and --verify are two contracts; choose one")
        if not (self.run or self.unverified or self.new_test or self.repeat_runs):
            return
        chosen = [key for key in _FLAG_BY_CONTRACT_KEY if getattr(self, key)]
        key = chosen[0]
        flag = _FLAG_BY_CONTRACT_KEY[key]
        if self.key:
            raise ValueError(f"{key}: a lens sets this entry's contract, so it takes no {flag}")
        if len(chosen) > 1:
            raise ValueError(f"{key}: {flag} and {_FLAG_BY_CONTRACT_KEY[chosen[1]]} are two contracts; choose one")
        if self.check_only:
            raise ValueError(f"{key}: {flag} judges work, and a --check-only entry has none")
        if self.unverified and self.verify:
            raise ValueError(f"{key}: {flag} is for work that no command can prove, so it takes no --verify")
        if self.repeat_runs and not self.verify:
            raise ValueError(f"{key}: {flag} needs --verify, the command to repeat")

    def is_assigned_to(self, worker: str) -> bool:
        """Whether it is in this worker's inbox, even if the assignment's window has run out."""
        return self.assignment is not None and self.assignment.to == worker

    def is_snoozed(self, now: datetime) -> bool:
        return self.snoozed is not None and now < self.snoozed

    def ask_owner(self, reason: Reason, why: str) -> None:
        """Flag the entry for the owner. An escalation joins an open approval, and does not replace it."""
        if self.reason == "approval" and reason == "escalated":
            # Otherwise an answer to the escalation alone would let the unapproved work go on.
            reason = "approval"
            why = f"{self.why.rstrip('.')}. Then: {why}"
        self.needs = "owner"
        self.reason = reason
        self.why = why

    def ask_if_filed_outside(self) -> None:
        """Ask for approval of a task that was filed outside its author's projects, whenever it could be worked."""
        if self.filed_outside and self.kind == "task" and self.state == "pending" and self.reason != "approval":
            role, _, name = self.by.partition(":")
            author = f"A child of {name}" if role == "child" else f"The remote worker {name}"
            self.ask_owner("approval", f"{author} filed it, and {self.project} is not one of its own projects.")

    def clear_question(self) -> None:
        """Take away the flag that `ask_owner` set."""
        self.needs = None
        self.reason = None
        self.why = ""

    def return_to_queue(self) -> None:
        """Make the entry pending, and end any lease on it."""
        self.state = "pending"
        self.lease = None


def state_in_words(state: str | None) -> str:
    """Return a state as it reads after "is" in a message. None stands for an entry that does not exist."""
    return _STATE_WORDS.get(state) or str(state)


def how_to_give_contract(id: str) -> str:
    """Return the hint that names the commands which give an entry a contract."""
    return f"Run `nightdesk edit {id} --verify CMD`, or `--new-test`, or `--unverified`"


def lock_covers(lock: str, path: str) -> bool:
    """Whether `path` is the locked file, or lies in the locked folder."""
    return lock in (".", path) or path.startswith(lock + "/")


def is_pattern(path: str) -> bool:
    """Whether a path holds a wildcard. Brackets are none, since web frameworks name files with them."""
    return "*" in path or "?" in path


def _path_inside_repository(key: str, path: str) -> str:
    """Return the path in its normal form. Raises ValueError, naming `key`, if it leads outside the repository."""
    normal = posixpath.normpath(path)
    if not path or "\0" in path or normal.startswith("/") or lock_covers("..", normal):
        raise ValueError(f"{key}: {path!r} is not a path inside the repository, written from its root")
    return normal
