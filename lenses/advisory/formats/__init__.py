"""The list of lock file formats. A new one is a module here that defines `FORMAT`, and a line in `FORMATS`.

Every new commit is searched for all of them. So a module imports its slow parsing libraries, and `versions`, only
inside the functions that use them.
"""

import re

from lenses.advisory.formats import cargo, go, npm, pnpm, poetry, requirements, uv, yarn
from lenses.advisory.model import LockFormat

FORMATS: dict[str, LockFormat] = {
    "uv.lock": uv.FORMAT,
    "poetry.lock": poetry.FORMAT,
    "requirements": requirements.FORMAT,
    "package-lock.json": npm.FORMAT,
    "pnpm-lock.yaml": pnpm.FORMAT,
    "yarn.lock": yarn.FORMAT,
    "Cargo.lock": cargo.FORMAT,
    "go.mod": go.FORMAT,
}


def format_of(path: str) -> LockFormat | None:
    """Return the format that a file of this name would have, or None if it is no lock's name."""
    for lock_format in FORMATS.values():
        if re.search(rf"(?:^|/)(?:{lock_format.path_pattern})\Z", path):
            return lock_format
    return None
