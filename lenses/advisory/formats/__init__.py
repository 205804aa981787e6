"""The list of lock file formats. A new one is a module here that defines `FORMAT`, and a line in `FORMATS`.

Every new commit is searched for all of them. So a module imports its slow parsing libraries, and `versions`, only
inside the functions that use them.
"""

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
