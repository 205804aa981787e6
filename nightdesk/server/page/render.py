"""Rendering the page's templates into responses."""

import base64
import hashlib
from datetime import date, datetime
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import HTMLResponse

from brief.text import plural
from fleet import clock, files
from gate.model.entry import state_in_words
from nightdesk.api import words


def _read_asset(name: str) -> str:
    return (resources.files(__package__) / "templates" / "assets" / name).read_text(encoding="utf-8")


def _hash_source(text: str) -> str:
    """Return what a Content-Security-Policy needs to allow this inline style or script."""
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


_STYLE = _read_asset("style.css") + _read_asset("adding.css")
_SCRIPT = _read_asset("drafts.js")
_BASE_POLICY = "default-src 'none'; img-src data:; base-uri 'none'; frame-ancestors 'none'"

# The Content-Security-Policy of the page, and of a saved report, which brings its own style.
POLICY = f"{_BASE_POLICY}; style-src {_hash_source(_STYLE)}; script-src {_hash_source(_SCRIPT)}; form-action 'self'"
REPORT_POLICY = f"{_BASE_POLICY}; style-src 'unsafe-inline'; form-action 'none'"


def _format_age(since: datetime | None) -> str:
    days = (clock.now() - since).days if since else 0
    return plural(days, "day") if days > 0 else "today"


def _weekday(night: str) -> str:
    return f"{date.fromisoformat(night):%a}"


def _spell_out_controls(value: object) -> object:
    """Make each string that a template prints printable. `Markup` is a subclass of str, and is left as it is."""
    return files.printable(value) if type(value) is str else value


_ENVIRONMENT = Environment(
    loader=PackageLoader("nightdesk.server.page"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_spell_out_controls,
)
_ENVIRONMENT.filters.update(plural=plural, age=_format_age, weekday=_weekday)
_ENVIRONMENT.filters.update(
    class_in_words=words.class_in_words, verdict_in_words=words.verdict_in_words, state_in_words=state_in_words
)
_ENVIRONMENT.globals.update(style=Markup(_STYLE), script=Markup(_SCRIPT))


def page(template: str, variables: dict[str, Any], status: int = 200) -> HTMLResponse:
    """Return a response with the template of this name in templates/."""
    return HTMLResponse(_ENVIRONMENT.get_template(f"{template}.html.j2").render(variables), status)


def report(saved: bytes, root: str) -> HTMLResponse:
    """Return a response with a night's report, and the tabs below it."""
    tabs = _ENVIRONMENT.get_template("parts/report_tabs.html.j2").render(root=root, tab="reports")
    return HTMLResponse(saved + tabs.encode(), headers={"Content-Security-Policy": REPORT_POLICY})


def message(text: str, status: int, root: str | None = None) -> HTMLResponse:
    """Return a page with one message. Without `root` it has no links, for a visitor who may not follow them."""
    return page("message", {"text": text, "root": root, "tab": None}, status)
