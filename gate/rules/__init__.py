"""Standing rules."""

from msgspec import Struct, field

from gate.door import Batch
from gate.events import Answer


class Offer(Struct):
    """`sentence` says what the rule would do, and `cases` names the past ones that it would have settled."""

    id: str
    cls: str = field(name="class")
    decision: Answer
    sentence: str
    cases: list[str]


def offers(batch: Batch) -> list[Offer]:
    return []


def accept(batch: Batch, id: str) -> None:
    raise NotImplementedError


def decline(batch: Batch, id: str) -> None:
    """It is not offered again until the owner has given the answer three more times."""
    raise NotImplementedError


def apply(batch: Batch) -> None:
    """Settle what waits, each in its rule's name."""
