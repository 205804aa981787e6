"""The class of finding that this lens gives."""

STALE_GATE = "stale-gate"
