"""Renders the note and the reports of a window of the trace, from the built-in templates or the owner's overrides."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from msgspec import structs

from brief import messages, skips, text
from brief.chart import build_chart
from brief.details import collect_details
from brief.facts import collect_facts
from brief.headline import headline
from brief.history import NightCount
from brief.length_limit import fit_note, fits
from brief.links import Links
from brief.model import Facts, MessageFact
from gate.model.events import Window

NOTE = "note.txt.j2"
REPORT = "report.md.j2"
HTML_REPORT = "report.html.j2"

_Render = Callable[[Template, Facts], str]


def note(window: Window, templates: Path | None = None, links: Links | None = None, limit: int | None = None) -> str:
    """Return the morning note, with no final newline.

    `templates` is the folder of the owner's overrides. `limit` is the most characters that a small channel takes,
    links included.
    """
    overridden, facts = _render_overrides(window, templates, history=(), links=links)
    if limit is None and NOTE in overridden:
        return overridden[NOTE]
    render = partial(_render_note, links=links, limit=limit)
    result = None
    if NOTE in overridden:
        result, _ = _render_override(templates, NOTE, render, facts)
    if not result:
        result = render(_built_in(NOTE), facts)
    return result if fits(result, limit) else headline(facts, links, limit)


def report(window: Window, templates: Path | None = None, history: Sequence[NightCount] = ()) -> str:
    """Return the night's report in Markdown."""
    overridden, facts = _render_overrides(window, templates, history=history, links=None)
    return overridden.get(REPORT) or _render_report(_built_in(REPORT), facts, window=window, history=history)


def html_report(window: Window, history: Sequence[NightCount], templates: Path | None = None) -> str:
    """Return the night's report as one HTML page that needs no other file."""
    overridden, facts = _render_overrides(window, templates, history=history, links=None)
    return overridden.get(HTML_REPORT) or _render_report(_built_in(HTML_REPORT), facts, window=window, history=history)


def _built_in(name: str) -> Template:
    """Load a built-in template. It runs outside Jinja's sandbox, whose checks double the time of a long report."""
    return _environment(Environment, name).get_template(name)


@cache
def _environment(environment_class: type[Environment], name: str) -> Environment:
    """Return a Jinja environment with the escaping and the filters for the template of this name."""
    # In a report every value passes through `finalize`. Autoescape marks what macros return as already escaped.
    environment = environment_class(
        loader=PackageLoader("brief"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        autoescape=name != NOTE,
        finalize={REPORT: text.escape_markdown, HTML_REPORT: text.prepare_for_html}.get(name),
    )
    environment.filters.update(
        plural=text.plural,
        ordinal=text.ordinal,
        argument=text.shell_argument,
        web_address=text.web_address,
        path_part=text.path_part,
        places=messages.places,
        in_brief=skips.in_brief,
        where_in_brief=skips.where_in_brief,
    )
    if name != HTML_REPORT:
        environment.filters.update(code=text.markdown_code, link=text.markdown_link)
    return environment


def _render_note(template: Template, facts: Facts, *, links: Links | None, limit: int | None) -> str:
    """Return the fullest note from this template that fits, or else its shortest."""

    def render(kept: Facts, named: Facts, rest: Facts) -> str:
        # Of several decisions, `named` holds only the new ones.
        earlier = [each for each in named.decisions if not each.new] if len(kept.decisions) > 1 else []
        named = structs.replace(named, decisions=[each for each in named.decisions if each not in earlier])
        rest = structs.replace(rest, decisions=earlier + rest.decisions)
        rendered = template.render(
            facts=kept, named=named, rest=rest, earlier=earlier, links=links, spared=kept != facts
        )
        return _collapse_blank_lines(rendered)

    return fit_note(facts, render, limit)


def _render_note_or_raise(template: Template, facts: Facts, *, links: Links | None) -> str:
    """Return the note from an owner's template, which must fit the limit and tell of a broken base."""
    result = _render_note(template, facts, links=links, limit=None)
    if not fits(result):
        raise ValueError("its note does not fit the length limit")
    if facts.broken and result == _render_note(template, structs.replace(facts, broken=[]), links=links, limit=None):
        raise ValueError("it says nothing of `broken` bases")
    return result


def _render_report(template: Template, facts: Facts, *, window: Window, history: Sequence[NightCount]) -> str:
    details = collect_details(window)
    rendered = template.render(facts=facts, details=details, history=history, chart=build_chart(history))
    return _collapse_blank_lines(rendered) + "\n"


def _collapse_blank_lines(rendered: str) -> str:
    """Remove the runs of blank lines that empty sections leave."""
    blocks = [block.strip("\n") for block in rendered.strip().split("\n\n")]
    return "\n\n".join(block for block in blocks if block)


def _render_overrides(
    window: Window, templates: Path | None, *, history: Sequence[NightCount], links: Links | None
) -> tuple[dict[str, str], Facts]:
    """Return the output of each working override by its name, and the facts with a fault for each broken one.

    All three are tried whichever is wanted, so that the note can say that a report's template is broken.
    """
    facts = collect_facts(window)
    render_report = partial(_render_report, window=window, history=history)
    renderers: dict[str, _Render] = {
        HTML_REPORT: render_report,
        REPORT: render_report,
        NOTE: partial(_render_note_or_raise, links=links),
    }
    outputs = {}
    for name, render in renderers.items():
        output, facts = _render_override(templates, name, render, facts)
        if output:
            outputs[name] = output
    return outputs, facts


def _render_override(templates: Path | None, name: str, render: _Render, facts: Facts) -> tuple[str | None, Facts]:
    """Return the output of one of the owner's templates, and the facts.

    The output is None if the template is missing or broken. If it is broken, the facts gain a fault that says why.
    """
    if templates is None:
        return None, facts
    try:
        source = (templates / name).read_text(encoding="utf-8-sig")
        template = _environment(ImmutableSandboxedEnvironment, name).from_string(source)
        output = render(template, facts)
    except FileNotFoundError:
        return None, facts
    except TemplateSyntaxError as error:
        cause = f"line {error.lineno}: {error.message}"
    except OSError as error:
        cause = error.strerror or f"{type(error).__name__}: {error}"
    except Exception as error:  # A template can raise whatever Python can.
        cause = str(error) or type(error).__name__
    else:
        if output.strip():
            return output, facts
        cause = "it gives no text"
    fault = MessageFact(text=text.one_line(f"templates/{name} was not used: {cause}"))
    return None, structs.replace(facts, faults=[fault, *facts.faults])
