"""The report's small chart of how many entries were filed, were closed and needed the owner on recent nights."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from brief.history import NightCount

_BLOCKS = "▁▂▃▄▅▆▇█"
# The fields of NightCount that are charted, each with its label.
_LABELS = {"filed": "Filed", "closed": "Closed", "needed": "Needed you"}


class ChartSeries(Struct, kw_only=True):
    """One row of the chart: a count for each night, or None where no night ran.

    `top` is the highest count in the whole chart, so that all rows share one scale.
    """

    key: str
    label: str
    counts: list[int | None]
    total: int
    top: int

    @property
    def blocks(self) -> str:
        """The row drawn as text, one character for each night."""
        return "".join(self._block(count) for count in self.counts)

    def _block(self, count: int | None) -> str:
        if count is None:
            return " "
        if count == 0:
            return "·"
        height = ceil(count * len(_BLOCKS) / self.top)
        return _BLOCKS[height - 1]


def build_chart(history: Sequence[NightCount]) -> list[ChartSeries]:
    """Return the chart's rows, or none if every count is zero."""
    top = max((getattr(night, key) for night in history for key in _LABELS), default=0)
    if not top:
        return []
    return [
        ChartSeries(
            key=key,
            label=label,
            counts=[getattr(night, key) if night.ran else None for night in history],
            total=sum(getattr(night, key) for night in history),
            top=top,
        )
        for key, label in _LABELS.items()
    ]
