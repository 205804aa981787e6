"""What a worker may be called, in the config and at the gate."""

import re

RESERVED_WORKERS = ("owner", "desk", "repair")


def is_worker_name(name: str) -> bool:
    """Whether `name` is up to 64 letters, digits and `.@-_`, and is not one that the desk uses for another actor."""
    return re.fullmatch(r"\w[\w.@-]{0,63}", name) is not None and name not in RESERVED_WORKERS
