"""The data that the note's template gets as `facts`. Every text in it is one printable line.

The fields' names are public: the owner's templates and `brief --json` use them.
"""

from msgspec import Struct, field

from gate.model.events import Answer, Reason


class EntryFact(Struct, kw_only=True):
    """An entry of the queue, as the note mentions it.

    `new` is false if the previous note had it too. `days` is how long it has waited, and `nights` its fruitless nights
    (0 after a failed repair). `answer` is what a standing rule answered. `cause` names the tests that its last
    try left failing or lost, or else quotes the output or the desk's reason for turning its change down.
    """

    id: str
    project: str
    title: str
    new: bool = True
    days: int = 0
    nights: int = 0
    reason: Reason | None = None
    why: str = ""
    answer: Answer | None = None
    cause: str = ""


class WorkFact(Struct, kw_only=True):
    """A summary of those entries in a review that share a class. `title` is that of the first."""

    cls: str = field(name="class")
    title: str
    entries: int
    findings: int
    repaired: bool


class ReviewFact(Struct, kw_only=True):
    """A branch that waits for the owner's review, with the `ids` of its entries, and their `flags`.

    It is `on_hold` while a decision about it waits, as when CI fails on it.
    """

    project: str
    ids: list[str]
    branch: str | None
    url: str | None
    published: bool
    new: bool
    days: int
    work: list[WorkFact]
    flags: list[str] = []
    needs_approval: bool = False
    on_hold: bool = False


class MessageFact(Struct, kw_only=True):
    """A text, how often it came, and the projects, workers or channels it is about. Only a refusal has a `verb`.

    `cure` is what the owner can do about it, and `entry` the one entry that it is about, where these are known.
    """

    text: str
    where: list[str] = []
    count: int = 1
    new: bool = True
    verb: str | None = None
    cure: str = ""
    entry: str | None = None


class SkipFact(MessageFact, kw_only=True):
    """A `file` that was not checked, or with none a whole project, and what the lenses `sought` there."""

    file: str | None
    sought: list[str]


class BreakFact(Struct, kw_only=True):
    """One cause of a broken base, which has lasted for `days`. `cause` says what fails, and `excerpt` shows why.

    `culprit` is the first bad commit, with its `subject`. It is null if something `outside` changed, if no commit can
    be blamed, or while the history is not yet `searched`. `entry` is the task that would mend it, if there is one,
    and `fix_waits` whether that is in review.
    """

    project: str
    branch: str
    cause: str
    tests: list[str]
    culprit: str | None
    subject: str
    outside: bool
    searched: bool
    entry: str | None
    days: int
    excerpt: list[str]
    fix_waits: bool = False


class CutShortFact(Struct, kw_only=True):
    """A run that was cut short. `text` is the cause, if known. `resumed` means that a later run finished that night."""

    night: str
    text: str
    resumed: bool


class LimitFact(Struct, kw_only=True):
    """A limit of the config that kept tasks from being tried.

    `left` counts those tasks, `where` names their projects, and `reviews` counts the reviews waiting in those projects.
    """

    key: str
    left: int
    where: list[str]
    reviews: int


class Spending(Struct, kw_only=True):
    """What agents used. `notional_usd` is use of a subscription, priced as if by API key, and is on no bill.

    `unreported` counts the tries that were cut off before they reported a cost.
    """

    tries: int = 0
    billed_usd: float = 0
    notional_usd: float = 0
    unreported: int = 0
    tokens: int = 0


class Facts(Struct, kw_only=True):
    """Everything that a note may say about one night. docs/note.md describes each field."""

    night: str
    looked_at: int
    changed: int
    late: bool
    holiday: bool
    paused: list[str]
    snoozed: int
    by_day: int
    missed: int
    broken: list[BreakFact]
    flaky: list[MessageFact]
    unseen: list[MessageFact]
    cut_short: list[CutShortFact]
    reviews: list[ReviewFact]
    risks: list[MessageFact]
    decisions: list[EntryFact]
    refusals: list[MessageFact]
    outages: list[MessageFact]
    faults: list[MessageFact]
    undelivered: list[MessageFact]
    suspended: list[MessageFact]
    outdated: list[MessageFact]
    untakeable: list[EntryFact]
    overdue: list[EntryFact]
    stuck: list[EntryFact]
    handled: list[EntryFact]
    settled: list[EntryFact]
    merged: int
    mended: list[EntryFact]
    gone: list[EntryFact]
    reaped: list[EntryFact]
    recovered: list[MessageFact]
    limits: list[LimitFact]
    spending: Spending
    skipped: int
    unreadable: int
    chores: list[MessageFact] = []
    flaws: list[MessageFact] = []
    unfixed: list[MessageFact] = []
    unchecked: list[MessageFact] = []
    unscanned: list[SkipFact] = []
    reminders: list[MessageFact] = []

    @property
    def needs(self) -> int:
        """The number of things under "Needs you". All missed nights together count as one."""
        entries = [*self.broken, *self.reviews, *self.decisions, *self.untakeable, *self.overdue, *self.cut_short]
        messages = self.risks + self.refusals + self.outages + self.faults + self.undelivered + self.suspended
        missed = 1 if self.missed else 0
        return len(entries) + len(messages) + len(self.outdated) + len(self.chores) + len(self.flaws) + missed
