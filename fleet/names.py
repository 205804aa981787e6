"""Names that both the config and the gate keep for the desk."""

RESERVED_WORKERS = ("owner", "desk", "repair")
