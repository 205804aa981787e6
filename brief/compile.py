"""The note and the report of a window, from the built-in templates or the owner's."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from jinja2 import PackageLoader, StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from msgspec import structs

from brief import text
from brief.details import details
from brief.facts import Facts, Message, facts
from brief.fit import fit, fits
from gate.events import Window

NOTE = "note.txt.j2"
REPORT = "report.md.j2"


def note(window: Window, templates: Path | None = None) -> str:
    """The morning note, with no final newline. `templates` is the folder of the owner's overrides."""
    known = facts(window)
    _, known = _override(templates, REPORT, partial(_report, window), known)
    own, known = _override(templates, NOTE, _note_within_limit, known)
    return own or _note(_environment(NOTE).get_template(NOTE), known)


def report(window: Window, templates: Path | None = None) -> str:
    """The dated report, in Markdown."""
    known = facts(window)
    _, known = _override(templates, NOTE, _note_within_limit, known)
    own, known = _override(templates, REPORT, partial(_report, window), known)
    return own or _report(window, _environment(REPORT).get_template(REPORT), known)


@cache
def _environment(name: str) -> ImmutableSandboxedEnvironment:
    # In the report every value passes through `text.markdown`. Autoescape marks what macros return as done.
    environment = ImmutableSandboxedEnvironment(
        loader=PackageLoader("brief"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        autoescape=name == REPORT,
        finalize=text.markdown if name == REPORT else None,
    )
    environment.filters.update(
        plural=text.plural, ordinal=text.ordinal, argument=text.argument, code=text.code, link=text.link
    )
    return environment


def _note(template: Template, known: Facts) -> str:
    return fit(known, lambda named, rest: _tidy(template.render(facts=known, named=named, rest=rest)))


def _note_within_limit(template: Template, known: Facts) -> str:
    result = _note(template, known)
    if not fits(result):
        raise ValueError("its note does not fit the length limit")
    return result


def _report(window: Window, template: Template, known: Facts) -> str:
    return _tidy(template.render(facts=known, details=details(window))) + "\n"


def _tidy(rendered: str) -> str:
    """Without the runs of blank lines that empty sections leave."""
    return "\n\n".join(filter(None, (block.strip("\n") for block in rendered.strip().split("\n\n"))))


def _override(
    templates: Path | None, name: str, render: Callable[[Template, Facts], str], known: Facts
) -> tuple[str | None, Facts]:
    """What the owner's template gives, if there is one and it works; and the facts, with its fault if it has one."""
    if templates is None:
        return None, known
    try:
        source = (templates / name).read_text(encoding="utf-8-sig")
        result = render(_environment(name).from_string(source), known)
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
