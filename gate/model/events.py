"""The trace's events. The note and the report are made from these and from nothing else."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

FORMAT = 1
MOST_VALUES = 50  # of a try's tests, files or flags

AwareDatetime = Annotated[datetime, Meta(tz=True)]
Kind = Literal["task", "proposal"]
State = Literal["pending", "in_progress", "review", "done", "dropped"]
Outcome = Literal["verified", "fruitless", "escalated", "outage", "interrupted"]
Reason = Literal[
    "fruitless",
    "escalated",
    "approval",
    "interrupted",
    "unsafe",
    "green",
    "contract",
    "dependency",
    "returning",
    "reverted",
    "ci",
    "feedback",
    "unmergeable",
    "missed",
]
REVIEW_REASONS = ("ci", "feedback", "unmergeable")  # These questions are about a review, and end with it.
ChoreOutcome = Literal["review", "refreshed", "unchanged", "filed", "reached", "red", "waiting", "failed"]
Answer = Literal["retry", "approve", "drop", "snooze", "mine", "done", "merge", "revise"]
Verb = Literal[
    "add",  # by the owner, a worker or a child
    "file",  # by a lens
    "refresh",  # the lens's findings changed
    "adopt",  # a hand edit; with the state `dropped` and the detail `deleted`, a file that was removed
    "assign",
    "miss",  # an assignment's window ran out
    "reply",
    "claim",
    "renew",
    "release",
    "reap",
    "note",
    "propose",
    "escalate",
    "edit",
    "rank",
    "reopen",
    "retry",
    "approve",
    "snooze",
    "mine",
    "undo",
    "drop",  # by the owner, or by the desk when a review's branch is gone
    "done",  # by the owner's word
    "red",  # `finish` found the contract red on the base
    "try",  # a try ended, and `attempt` says how
    "publish",  # the review's branch now exists
    "checks",  # the forge's CI failed on the review, or no longer does
    "unmergeable",  # the owner's merge met a conflict or failing tests, so they are asked
    "feedback",  # a writer commented on the review, which was not sent back for it
    "revise",  # the review was sent back for one more try on its branch
    "merged",  # the review's work is on the base
    "reverted",  # merged work has left the base, so the owner is asked
    "superseded",  # the base meets the contract without the review's work
    "conflict",  # the review no longer merges, so the entry is pending again
    "withdraw",  # the findings are ignored or only reported now, or their file moved; dropped, but nothing is muted
    "gone",  # the findings left the base by themselves
    "unchanged",  # the command of a `run` changed nothing, so the entry is done
]


def needs_owner(state: str, reason: str | None) -> bool:
    """Whether an entry with this state and reason is flagged for the owner. It holds for entries and their stamps."""
    return reason is not None and state not in ("done", "dropped")


def verdict_of(outcome: Outcome, flags: list[str]) -> str:
    """Return a try's outcome as people are told it. Work with flags is never called verified."""
    return "flagged" if flags and outcome == "verified" else outcome


class Record(Struct, kw_only=True, omit_defaults=True):
    """Base class of the records inside events. A field with its default value is not written."""


class Stamp(Record):
    """A summary of an entry as a write left it. `digest` is that of its file, and is how a hand edit is noticed."""

    id: str
    version: int
    project: str
    title: str
    cls: str = field(name="class")
    kind: Kind
    state: State
    reason: Reason | None = None
    holder: str | None = None
    expected: bool = False
    fruitless: int = 0
    key: str | None = None
    digest: str = ""


class Usage(Record):
    """What an agent's try used. `notional` dollars are what a subscription's use would have cost with a key.

    `charged_usd` is what the budget counts: the cost, or the try's whole allowance if it was cut off before saying.
    """

    cost_usd: float | None = None
    charged_usd: float = 0
    notional: bool = False
    tokens_in: int = 0
    tokens_out: int = 0


class TestChanges(Struct):
    """The ids of the tests that a try turned green, left or made red, and lost. A long list is cut short."""

    fixed: list[str] = []
    failing: list[str] = []
    lost: list[str] = []


class Try(Record):
    """One try and its evidence. The desk saw the contract fail at the commit `red_at`, and pass at `green_at`.

    `tests` is null where no runner gave results. `excerpt` holds the lines of output that say why a try failed, and
    `files` those that its work changed. Work with `flags` is a review that the desk could not simply verify.
    A `revision` takes the place of an earlier review.
    """

    night: str
    worker: str
    outcome: Outcome
    detail: str = ""
    seconds: float = 0
    child: bool = False
    red_at: str | None = None
    green_at: str | None = None
    check: Literal["passed", "no_worse", "none", "needless"] | None = None
    branch: str | None = None
    log: str | None = None
    diff: str | None = None
    usage: Usage | None = None
    tests: TestChanges | None = None
    excerpt: str = ""
    files: list[str] = []
    flags: list[str] = []
    revision: bool = False

    @property
    def verdict(self) -> str:
        return verdict_of(self.outcome, self.flags)


class Sighting(Record):
    """A finding that is reported and not filed. Every note names one that has an `alarm`."""

    cls: str = field(name="class")
    file: str
    line: int
    subject: str
    message: str
    new: bool = False
    alarm: Literal["malware", "no-fix", "by-hand"] | None = None


class Ignored(Record):
    """A rule of the config's `ignore`, and how many findings it hid."""

    path: str | None = None
    cls: str | None = field(default=None, name="class")
    reason: str = ""
    count: int = 0


class Waiting(Record):
    """An open entry, as `Standing` lists it. `since` is when it entered its present state."""

    id: str
    project: str
    title: str
    cls: str = field(name="class")
    since: datetime
    findings: int = 0
    reason: Reason | None = None
    why: str = ""
    holder: str | None = None
    branch: str | None = None
    url: str | None = None
    published: bool = False
    repaired: bool = False
    flags: list[str] = []
    kept_work: bool = False
    needs_approval: bool = False


class Break(Record):
    """One cause of a red base, first seen at the commit `red_at`. With no `tests`, `setup` or `check` fails as a whole.

    `culprit` is the first bad commit, with its `subject`. `outside` means that the last green commit now fails too.
    Until it is `searched`, `good` is how far the search has come. It is `hidden` while another break keeps its tests
    from running. `entry` was filed for it at the commit `filed_at`, or is a task that `covered` it already.
    """

    cause: str
    red_at: str
    since: AwareDatetime
    tests: list[str] = []
    setup: bool = False
    excerpt: str = ""
    culprit: str | None = None
    subject: str = ""
    outside: bool = False
    searched: bool = False
    good: str | None = None
    hidden: bool = False
    entry: str | None = None
    filed_at: str | None = None
    covered: bool = False
    new: bool = False


class RedBase(Record):
    """A project's base that was broken when it was last watched."""

    project: str
    branch: str
    breaks: list[Break]


class Standing(Record):
    """The queue as a night left it. `by_day` waits for a worker that the night does not start.

    `outdated` names each running `work` or `serve` that is older than the installed version or the config.
    """

    reviews: list[Waiting] = []
    decisions: list[Waiting] = []
    untakeable: list[Waiting] = []
    overdue: list[Waiting] = []
    by_day: list[Waiting] = []
    faults: list[str] = []
    outdated: list[str] = []
    red_bases: list[RedBase] = []
    pending: int = 0
    in_progress: int = 0
    proposals: int = 0
    snoozed: int = 0


class FlakyTest(Record):
    """A test that failed in some of the `runs` on one commit. If `test` is empty, `check` did so as a whole.

    It has had `passes` in a row on later commits. It is `gone` if a green run no longer held it.
    """

    test: str
    commit: str
    failures: Annotated[int, Meta(ge=1)]
    runs: int
    excerpt: str = ""
    entry: str | None = None
    new: bool = False
    passes: int = 0
    gone: bool = False


class Event(Struct, kw_only=True, tag_field="type"):
    """Base class of events. The gate sets these fields as it appends. `actor` is `owner`, `desk` or `<role>:<name>`."""

    v: int = FORMAT
    seq: int = 0
    at: datetime | None = None
    actor: str = ""


class Written(Event, tag="entry"):
    """A verb wrote an entry."""

    verb: Verb
    entry: Stamp
    detail: str = ""
    attempt: Try | None = None


class TryDiscarded(Event, kw_only=True, tag="try_discarded"):
    """A child's try ended after its entry was taken away. It changes no entry, and counts in what was spent."""

    entry: str
    project: str
    cls: str = field(name="class")
    attempt: Try


class Decided(Event, kw_only=True, tag="decided"):
    """The owner, or `rule:<id>`, answered a question about an entry.

    Answers that were given together share `batch`, the `seq` of its first event. `reason` is why the owner was asked,
    as the sitting groups it. `version` and `before` are what `undo` needs.
    """

    batch: int
    entry: str
    project: str
    title: str
    cls: str = field(name="class")
    reason: str | None
    answer: Answer
    note: str | None = None
    version: int = 0
    before: dict[str, Any] = {}


class Undone(Event, tag="undone"):
    """The owner took back a batch of answers, its merges excepted."""

    batch: int


class RuleChanged(Event, tag="rule"):
    """A standing rule changed its state. `what` says in a sentence what it does, or why it was suspended."""

    rule: str
    change: Literal["accepted", "declined", "revoked", "suspended"]
    what: str = ""


class Delivery(Event, tag="delivery"):
    """A night's note was sent to a channel, or failed with `error`. `channel` is a name that holds no secret."""

    night: str
    channel: str
    digest: str
    error: str | None = None


class Attending(Event, tag="attending"):
    """A worker said that it is present in a project until `until`."""

    worker: str
    project: str
    until: datetime


class StopAsked(Event, tag="stop_asked"):
    """The owner asked a worker to stop."""

    worker: str


class StopConfirmed(Event, tag="stop_confirmed"):
    """A worker saw that it was asked to stop."""

    worker: str


class Refusal(Event, tag="refused"):
    """The gate refused a write by someone other than the owner. `stale` means a stale --if-version."""

    verb: str
    reason: str
    entry: str | None = None
    project: str | None = None
    stale: bool = False


class Recovered(Event, tag="recovered"):
    """The desk mended something of its own, such as a half-made write or an orphaned child."""

    what: str


class NightOpened(Event, tag="night_opened"):
    """A run began. One that no `night_closed` follows before the next was cut short.

    A `late` run only scans and repairs, and one on `holiday` does nothing. `paused` names projects that are left
    alone, and `excused` counts the nights since the last that fell in a holiday, and so were not missed.
    """

    night: str
    late: bool = False
    holiday: bool = False
    paused: list[str] = []
    excused: int = 0


class Confined(Event, tag="sandbox"):
    """The sandbox in force for this run: `bubblewrap`, or `none` and why."""

    name: str
    why: str = ""


class Scanned(Event, tag="scanned"):
    """A project's base was scanned. `changed` is false if the last scan saw the same commit."""

    project: str
    commit: str
    changed: bool
    reported: list[Sighting] = []
    ignored: list[Ignored] = []


class Watched(Event, tag="watched"):
    """All that is known of a watched base. `status` is what `check` showed on `commit`, at the time `seen`.

    `green` is the last commit on which it passed. `commands` and `green_commands` are digests of what was run on the
    two. `left` says why a watch that is due was not finished: `time`, `late`, `until`, `sandbox` or `fault`. Its last
    turn was at `started`; that may have been `cut_off`, or `overran` the watch's share of the night. `fault` is for
    this night's note. `lost` holds the entries whose tests no longer run.
    """

    project: str
    branch: str = ""
    status: Literal["green", "red", "flaky", "never", "unknown"] = "unknown"
    commit: str | None = None
    seen: AwareDatetime | None = None
    commands: str = ""
    green: str | None = None
    green_commands: str = ""
    breaks: list[Break] = []
    flaky: list[FlakyTest] = []
    lost: list[str] = []
    left: str | None = None
    started: AwareDatetime | None = None
    cut_off: bool = False
    overran: bool = False
    fault: str = ""
    log: str | None = None


class CheckPassed(Event, tag="check_passed"):
    """`init` or `doctor` saw `check` pass on `commit` of a watched base. `commands` is a digest of what was run."""

    project: str
    commit: str
    commands: str


class ChoreRan(Event, tag="chore"):
    """A chore had its turn in a project, on the base's `commit`. `settings` is a digest of the keys that it ran under.

    A measured chore is `filed`, has `reached` its `stop_at`, or finds `check` `red`. One that is `waiting` did not run.
    `entries` are its latest, `entry` included. A note tells only a `new_failure`, and the `new_notices`.
    """

    name: str
    project: str
    night: str
    outcome: ChoreOutcome
    detail: str = ""
    output: str = ""
    notices: list[str] = []
    commit: str = ""
    settings: str = ""
    entry: str | None = None
    entries: list[str] = []
    log: str | None = None
    new_failure: bool = False
    new_notices: list[str] = []


class Skipped(Event, tag="skipped"):
    """A lens could not check one `file`, or the whole project."""

    project: str
    cls: str = field(name="class")
    reason: str
    file: str | None = None


class Outage(Event, tag="outage"):
    """A project or a worker could not be used, through no entry's fault. If neither is named, it is the desk.

    An outage of the desk that `recurs` is reported by every run for as long as it lasts.
    `cure` is what the owner can do about it, where that is known.
    """

    reason: str
    project: str | None = None
    worker: str | None = None
    recurs: bool = False
    cure: str = ""


class Reminded(Event, tag="reminded"):
    """The owner has something to pull or to push in a project. Every run says so for as long as it lasts."""

    project: str
    text: str


class Limited(Event, tag="limited"):
    """A limit of the config, named by its key, kept `left` workable entries from being tried."""

    limit: str
    left: int
    project: str | None = None


class NightClosed(Event, tag="night_closed"):
    """A run ended. `failure` says what cut it short: a broken config, a signal, a bug."""

    night: str
    standing: Standing
    seconds: float = 0
    failure: str | None = None


AnyEvent = (
    Written
    | TryDiscarded
    | Attending
    | StopAsked
    | StopConfirmed
    | Decided
    | Undone
    | RuleChanged
    | Delivery
    | Refusal
    | Recovered
    | NightOpened
    | Confined
    | Scanned
    | Watched
    | CheckPassed
    | ChoreRan
    | Skipped
    | Outage
    | Reminded
    | Limited
    | NightClosed
)


class Window(Struct):
    """The events that one note covers: from the close of the night before to this night's last closing event.

    `previous` is that earlier close, and `unreadable` counts lines that could not be decoded. If the clock was set
    back, a night later than `previous` may have closed before it; `latest` then names that night.
    """

    night: str
    events: list[AnyEvent]
    previous: NightClosed | None = None
    unreadable: int = 0
    latest: str | None = None
