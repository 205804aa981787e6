"""The last nights' counts, as the rows of a small chart."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from brief.history import NightCount

_BLOCKS = "▁▂▃▄▅▆▇█"
_LABELS = {"filed": "Filed", "closed": "Closed", "needed": "Needed you"}


class Series(Struct, kw_only=True):
    """One count over the nights, None where no night ran. `top` is the scale, which all series share."""

    key: str
    label: str
    counts: list[int | None]
    total: int
    top: int

    @property
    def blocks(self) -> str:
        return "".join(map(self._block, self.counts))

    def _block(self, count: int | None) -> str:
        if count is None:
            return " "
        return _BLOCKS[ceil(count * len(_BLOCKS) / self.top) - 1] if count else "·"


def chart(history: Sequence[NightCount]) -> list[Series]:
    """No series where every count is zero."""
    top = max((getattr(night, key) for night in history for key in _LABELS), default=0)
    return [
        Series(
            key=key,
            label=label,
            counts=[getattr(night, key) if night.ran else None for night in history],
            total=sum(getattr(night, key) for night in history),
            top=top,
        )
        for key, label in _LABELS.items()
        if top
    ]
