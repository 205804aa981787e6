"""Every format of lock file. A module of this folder reads one, and knows how its manager makes an upgrade."""

from lenses.advisory.formats import cargo, go, npm, pnpm, poetry, requirements, uv
from lenses.advisory.model import Format

FORMATS: dict[str, Format] = {
    "uv.lock": uv.FORMAT,
    "poetry.lock": poetry.FORMAT,
    "requirements": requirements.FORMAT,
    "package-lock.json": npm.FORMAT,
    "pnpm-lock.yaml": pnpm.FORMAT,
    "Cargo.lock": cargo.FORMAT,
    "go.mod": go.FORMAT,
}
