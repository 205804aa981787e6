"""What the note has to tell, as data. Every text in it is one printable line."""

from msgspec import Struct, field

from gate.model.events import Answer, Reason


class Item(Struct, kw_only=True):
    """An entry. `days` is how long it has waited, `nights` its fruitless nights (0 after a failed repair).

    `answer` is what a standing rule answered.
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


class Work(Struct, kw_only=True):
    """A review's entries of one class. `title` is that of the first."""

    cls: str = field(name="class")
    title: str
    entries: int
    findings: int
    repaired: bool


class Review(Struct, kw_only=True):
    project: str
    ids: list[str]
    branch: str | None
    url: str | None
    published: bool
    new: bool
    days: int
    work: list[Work]


class Message(Struct, kw_only=True):
    """A text, how often it came, and the projects, workers or channels it is about. A refusal has a `verb`."""

    text: str
    where: list[str] = []
    count: int = 1
    new: bool = True
    verb: str | None = None


class Cut(Struct, kw_only=True):
    """A run that was cut short, with the cause if known. `resumed`: a later run finished that night."""

    night: str
    text: str
    resumed: bool


class Limit(Struct, kw_only=True):
    """A limit of the config that `left` tasks untried in the projects `where`, in which so many `reviews` wait."""

    key: str
    left: int
    where: list[str]
    reviews: int


class Spending(Struct, kw_only=True):
    """What agents used. `notional_usd` is use of a subscription, priced as if by key, and is on no bill."""

    tries: int = 0
    billed_usd: float = 0
    notional_usd: float = 0
    unreported: int = 0
    tokens: int = 0


class Facts(Struct, kw_only=True):
    night: str
    looked_at: int
    changed: int
    late: bool
    holiday: bool
    paused: list[str]
    snoozed: int
    by_day: int
    missed: int
    cut_short: list[Cut]
    reviews: list[Review]
    risks: list[Message]
    decisions: list[Item]
    refusals: list[Message]
    outages: list[Message]
    faults: list[Message]
    undelivered: list[Message]
    suspended: list[Message]
    outdated: list[Message]
    untakeable: list[Item]
    overdue: list[Item]
    stuck: list[Item]
    handled: list[Item]
    settled: list[Item]
    merged: int
    mended: list[Item]
    gone: list[Item]
    reaped: list[Item]
    recovered: list[Message]
    limits: list[Limit]
    spending: Spending
    skipped: int
    unreadable: int

    @property
    def needs(self) -> int:
        """How many things stand under "Needs you". Missed nights are one."""
        entries = [*self.reviews, *self.decisions, *self.untakeable, *self.overdue, *self.cut_short]
        messages = self.risks + self.refusals + self.outages + self.faults + self.undelivered + self.suspended
        return len(entries) + len(messages) + len(self.outdated) + bool(self.missed)
