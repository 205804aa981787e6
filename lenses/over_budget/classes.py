"""The class of finding that this lens gives."""

OVER_BUDGET = "over-budget"
