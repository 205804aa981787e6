"""The class of finding that this lens gives."""

ADVISORY = "advisory"
