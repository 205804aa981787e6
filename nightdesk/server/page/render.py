"""Templates to responses."""

import base64
import hashlib
from datetime import datetime
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import HTMLResponse

from brief.text import plural
from fleet import clock, files

_STYLE = (resources.files(__package__) / "templates" / "style.css").read_text(encoding="utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_NOTHING = "default-src 'none'; img-src data:; base-uri 'none'; frame-ancestors 'none'"

POLICY = f"{_NOTHING}; style-src 'sha256-{_STYLE_HASH}'; form-action 'self'"
REPORT_POLICY = f"{_NOTHING}; style-src 'unsafe-inline'; form-action 'none'"  # A report brings its own style.


def _age(since: datetime | None) -> str:
    days = (clock.now() - since).days if since else 0
    return plural(days, "day") if days > 0 else "new"


def _printable(value: object) -> object:
    return files.printable(value) if type(value) is str else value


_ENVIRONMENT = Environment(
    loader=PackageLoader("nightdesk.server.page"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_printable,
)
_ENVIRONMENT.filters.update(plural=plural, age=_age)
_ENVIRONMENT.globals["style"] = Markup(_STYLE)


def page(template: str, values: dict[str, Any], status: int = 200) -> HTMLResponse:
    return HTMLResponse(_ENVIRONMENT.get_template(f"{template}.html.j2").render(values), status)


def message(text: str, status: int, root: str | None = None) -> HTMLResponse:
    """Without `root` it has no links, for one who may not follow them."""
    return page("message", {"text": text, "root": root, "tab": None}, status)
