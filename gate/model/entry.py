"""An entry's fields."""

import posixpath
import re
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from fleet.clock import Duration
from gate.model.events import Kind, Reason, State

FORMAT = 1
DEFAULT_PRIORITY = 100
TASK = "task"
PLAN_PREFIX = "proposal-"  # starts the digest of a plan that needs approval
ID_RULE = "an id: a small letter, then up to 31 small letters, digits or dashes"
_ID = re.compile(r"[a-z][a-z0-9-]{0,31}")
_GENERATED = re.compile(r"[t-z](\d{4,10})")
_SPELLED: dict[str | None, str] = {None: "missing", "in_progress": "in progress", "review": "in review"}

ContractKind = Literal["lens", "verify"]
ApprovalKind = Literal["repair", "plan", "verify"]
Moment = Annotated[datetime, Meta(tz=True, title="a time with its zone, such as 2027-01-31T04:15:00Z")]
Tally = Annotated[int, Meta(ge=0, le=10**15, title="a count, which the gate keeps")]
Priority = Annotated[int, Meta(ge=-1_000_000_000, le=1_000_000_000, title="a whole number within a billion of 0")]


class Part(Struct, kw_only=True, omit_defaults=True):
    """A piece of front matter. What has its default value is not written."""


class Lease(Part):
    """Who holds an entry. `proof` is the token's digest, so that reading the queue grants nothing.

    `window` is the end of the assignment that was accepted. The lease does not run out before it.
    `allowance_usd` is what its agent may spend, and is charged in full if its process dies.
    """

    holder: str
    proof: str = ""
    since: Moment | None = None
    until: Moment | None = None
    length: Duration | None = None
    window: Moment | None = None
    process: str | None = None
    verify: str | None = None
    by_night: bool = False
    allowance_usd: Annotated[float, Meta(ge=0, le=1e6, title="a number of dollars, which the gate keeps")] = 0.0


class Assignment(Part):
    """Until `until`, only `to` may take the entry. Where it is `expected` to, not doing so is a miss."""

    to: str
    since: Moment | None = None
    until: Moment | None = None
    expected: bool = False


class Acceptance(Part):
    by: str
    at: Moment


class WorkerMessage(Part):
    """A worker's request to another, which the entry is."""

    id: str
    sender: str
    to: str
    reply: str | None = None
    declined: bool = False


class Review(Part):
    """Verified work that waits for a merge. `commit` is this entry's and `tip` the branch's last.

    `pushed` work starts from the remote's base and is published there. `request` is its number on the forge.
    """

    branch: str
    commit: str
    tip: str
    base: str
    url: str | None = None
    published: bool = False
    repaired: bool = False
    checked: bool = False
    pushed: bool = False
    request: int | None = None
    opened: Moment | None = None


class StoredFinding(Part):
    """One of a lens entry's findings. `spared` ones were left out of the work under review."""

    subject: str
    line: int = 0
    repair: str | None = None
    spared: bool = False


class Terms(Part, kw_only=True):
    """What the filer of an entry decides."""

    project: str
    title: str
    kind: Kind = "task"
    cls: str = field(default=TASK, name="class")
    verify: str | None = None
    check_only: bool = False
    after: list[str] = []
    locks: list[str] = []
    protect: list[str] | None = None
    priority: Priority = DEFAULT_PRIORITY
    estimate: Duration | None = None
    retry_safe: bool = True


class FrontMatter(Terms, kw_only=True):
    """All of the front matter that the gate knows."""

    state: State = "pending"
    needs: Literal["owner"] | None = None
    reason: Reason | None = None
    why: str = ""
    snoozed: Moment | None = None
    key: str | None = None
    file: str | None = None
    findings: list[StoredFinding] = []
    described: str | None = None  # the digest of the title, locks and facts, as its lens wrote them
    returns: str | None = None
    repair_failed: bool = False
    approval: str | None = None
    approved: str | None = None
    approved_plan: str | None = None  # kept here once another kind of approval has taken the two keys above
    red_at: str | None = None
    judged: str | None = None  # the seal of the contract that `red_at` and `review` speak of
    proposed_on: str | None = None
    unvouched: bool = False
    assignment: Assignment | None = None
    accepted: Acceptance | None = None
    misses: Tally = 0
    message: WorkerMessage | None = None
    lease: Lease | None = None
    review: Review | None = None
    by: str = "owner"
    created: Moment | None = None
    since: Moment | None = None
    version: Tally = 0
    format: int = FORMAT


class Entry(FrontMatter, kw_only=True):
    """The front matter, the id from the file's name, the kind of its contract, and what the attempt lines add up to."""

    id: str
    contract: ContractKind | None = None
    fruitless: int = 0
    tried: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state not in ("done", "dropped")

    @property
    def lacks_contract(self) -> bool:
        return self.state == "pending" and self.kind == "task" and self.contract is None

    @property
    def approval_kind(self) -> ApprovalKind | None:
        """What `approval` covers. Besides a plan, a lens's entry can only ask for its repair, any other its verify."""
        if self.approval is None:
            return None
        if self.approval.startswith(PLAN_PREFIX):
            return "plan"
        return "repair" if self.contract == "lens" else "verify"

    @property
    def holder(self) -> str | None:
        return self.lease.holder if self.lease else None

    @property
    def expected(self) -> bool:
        return self.state == "pending" and self.assignment is not None and self.assignment.expected

    def tidy(self) -> None:
        """Bring what was typed into one spelling, and set `contract`. Raises ValueError for what cannot be meant."""
        self.contract = self._contract_kind()
        self.title = self.title.strip()
        if not self.title:
            raise ValueError("the title is empty")
        if self.after:
            self.after = list(dict.fromkeys(re.findall(r"[^\s,]+", " ".join(self.after).lower())))
        for other in self.after:
            if not is_id(other):
                raise ValueError(f"after: {other!r} is not {ID_RULE}")
        self.locks = [_inside("locks", path) for path in self.locks]
        self.protect = self.protect and [_inside("protect", path) for path in self.protect]
        # The gate could not tell whether two patterns overlap. A lens names only real files.
        if self.contract != "lens" and (pattern := next(filter(is_pattern, self.locks), None)):
            raise ValueError(f"locks: {pattern!r} is a pattern; name each file, or a folder")

    def _contract_kind(self) -> ContractKind | None:
        if self.key:
            return "lens"
        return "verify" if self.verify else None

    def is_assigned_to(self, worker: str) -> bool:
        """Whether it is in this worker's inbox, even if the assignment's window has run out."""
        return self.assignment is not None and self.assignment.to == worker

    def is_snoozed(self, now: datetime) -> bool:
        return self.snoozed is not None and now < self.snoozed

    def ask_owner(self, reason: Reason, why: str) -> None:
        if (self.reason, reason) == ("approval", "escalated"):  # An answer to that alone would let the work go on.
            reason, why = "approval", f"{self.why.rstrip('.')}. Then: {why}"
        self.needs, self.reason, self.why = "owner", reason, why

    def settle(self) -> None:
        self.needs, self.reason, self.why = None, None, ""


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def generated_id(number: int) -> str:
    """t0001 to t9999, then u10000: the letter rises with the width, so that ids sort as plain text."""
    digits = f"{number:04}"
    return chr(ord("t") + len(digits) - 4) + digits


def generated_number(id: str) -> int:
    """The number that would generate `id`, or 0."""
    match = _GENERATED.fullmatch(id)
    return int(match[1]) if match and generated_id(int(match[1])) == id else 0


def spell_state(state: str | None) -> str:
    return _SPELLED.get(state) or str(state)


def covers(lock: str, path: str) -> bool:
    return lock in (".", path) or path.startswith(lock + "/")


def is_pattern(path: str) -> bool:
    """Brackets alone make none, since web frameworks name files with them."""
    return "*" in path or "?" in path


def _inside(name: str, path: str) -> str:
    clean = posixpath.normpath(path)
    if not path or "\0" in path or clean.startswith("/") or covers("..", clean):
        raise ValueError(f"{name}: {path!r} is not a path inside the repository, written from its root")
    return clean
