"""The class of finding that this lens gives."""

RISK = "risk"
