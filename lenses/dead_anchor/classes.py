"""The class of finding that this lens reports."""

DEAD_ANCHOR = "dead-anchor"
CLASSES = {DEAD_ANCHOR: "dead anchor"}
