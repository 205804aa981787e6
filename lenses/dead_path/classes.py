"""The classes of finding that this lens reports."""

DEAD = "dead-path"
DOUBTFUL = "doubtful-path"
CLASSES = {DEAD: "dead link", DOUBTFUL: "doubtful link"}
