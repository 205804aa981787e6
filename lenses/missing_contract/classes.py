"""The class of finding that this lens gives."""

MISSING_CONTRACT = "missing-contract"
