"""The note and the reports of a window, from the built-in templates or the owner's."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from msgspec import structs

from brief import text
from brief.chart import chart
from brief.details import details
from brief.facts import facts
from brief.fit import fit, fits, headline
from brief.history import NightCount
from brief.links import Links
from brief.model import Facts, Message
from gate.model.events import Window

NOTE = "note.txt.j2"
REPORT = "report.md.j2"
HTML_REPORT = "report.html.j2"

Render = Callable[[Template, Facts], str]


def note(window: Window, templates: Path | None = None, links: Links | None = None, limit: int | None = None) -> str:
    """The morning note, with no final newline. `templates` is the folder of the owner's overrides.

    `limit` is the most characters that a small channel takes, links included.
    """
    own, known = _overrides(window, templates, (), links)
    if limit is None and NOTE in own:
        return own[NOTE]
    render = partial(_note, links, limit)
    result = _override(templates, NOTE, render, known)[0] if NOTE in own else None
    result = result or render(_built_in(NOTE), known)
    return result if fits(result, limit) else headline(known, links, limit)


def report(window: Window, templates: Path | None = None, history: Sequence[NightCount] = ()) -> str:
    """The dated report, in Markdown."""
    own, known = _overrides(window, templates, history, None)
    return own.get(REPORT) or _report(window, history, _built_in(REPORT), known)


def html_report(window: Window, history: Sequence[NightCount], templates: Path | None = None) -> str:
    """The dated report, as one page that needs no other file."""
    own, known = _overrides(window, templates, history, None)
    return own.get(HTML_REPORT) or _report(window, history, _built_in(HTML_REPORT), known)


def _built_in(name: str) -> Template:
    """Outside the sandbox, whose checks would double the time of a long report."""
    return _environment(Environment, name).get_template(name)


@cache
def _environment(kind: type[Environment], name: str) -> Environment:
    # In a report every value passes through `finalize`. Autoescape marks what macros return as done.
    environment = kind(
        loader=PackageLoader("brief"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        autoescape=name != NOTE,
        finalize={REPORT: text.markdown, HTML_REPORT: text.html}.get(name),
    )
    environment.filters.update(
        plural=text.plural, ordinal=text.ordinal, argument=text.argument, web_address=text.web_address
    )
    if name != HTML_REPORT:
        environment.filters.update(code=text.code, link=text.link)
    return environment


def _note(links: Links | None, limit: int | None, template: Template, known: Facts) -> str:
    def render(told: Facts, named: Facts, rest: Facts) -> str:
        return _tidy(template.render(facts=told, named=named, rest=rest, links=links, spared=told != known))

    return fit(known, render, limit)


def _note_within_limit(links: Links | None, template: Template, known: Facts) -> str:
    result = _note(links, None, template, known)
    if not fits(result):
        raise ValueError("its note does not fit the length limit")
    return result


def _report(window: Window, history: Sequence[NightCount], template: Template, known: Facts) -> str:
    return _tidy(template.render(facts=known, details=details(window), history=history, chart=chart(history))) + "\n"


def _overrides(
    window: Window, templates: Path | None, history: Sequence[NightCount], links: Links | None
) -> tuple[dict[str, str], Facts]:
    """What each of the owner's working templates gives; and the facts, with the faults of the broken ones."""
    known, own = facts(window), {}
    as_report = partial(_report, window, history)
    renders: dict[str, Render] = {HTML_REPORT: as_report, REPORT: as_report, NOTE: partial(_note_within_limit, links)}
    for name, render in renders.items():
        result, known = _override(templates, name, render, known)
        if result:
            own[name] = result
    return own, known


def _tidy(rendered: str) -> str:
    """Without the runs of blank lines that empty sections leave."""
    return "\n\n".join(filter(None, (block.strip("\n") for block in rendered.strip().split("\n\n"))))


def _override(templates: Path | None, name: str, render: Render, known: Facts) -> tuple[str | None, Facts]:
    """What the owner's template gives, if there is one and it works; and the facts, with its fault if it has one."""
    if templates is None:
        return None, known
    try:
        source = (templates / name).read_text(encoding="utf-8-sig")
        result = render(_environment(ImmutableSandboxedEnvironment, name).from_string(source), known)
    except FileNotFoundError:
        return None, known
    except TemplateSyntaxError as error:
        cause = f"line {error.lineno}: {error.message}"
    except OSError as error:
        cause = error.strerror or f"{type(error).__name__}: {error}"
    except Exception as error:  # A template can raise whatever Python can.
        cause = str(error) or type(error).__name__
    else:
        if result.strip():
            return result, known
        cause = "it gives no text"
    fault = Message(text=text.one_line(f"templates/{name} was not used: {cause}"))
    return None, structs.replace(known, faults=[fault, *known.faults])
