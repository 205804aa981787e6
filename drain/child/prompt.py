"""The prompt that a child gets. The home's templates/prompt.txt.j2 takes the place of the built-in one."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from drain.contract.model import Baseline, Contract
from drain.results.explain import excerpt, one_line
from drain.results.model import SuiteResult
from drain.workspace.errors import Unavailable
from drain.workspace.workspace import DeskWorkspace
from fleet.files import printable
from gate.model.entry_file import EntryFile

_BUILT_IN = Path(__file__).with_name("templates")
_TEMPLATE = "prompt.txt.j2"
_REVISION_TEMPLATE = "revision.txt.j2"
_LONGEST_PATCH = 40_000
_MOST_TESTS = 20
_MOST_RECENT = 10  # of other writers' notes, and of attempts


class Briefing(NamedTuple):
    """What the desk knows when it starts a child. `base_check` is the run of the project's `check` on the base."""

    entry_file: EntryFile
    contract: Contract
    baseline: Baseline
    base_check: SuiteResult | None
    patch: str = ""  # earlier work that is to be revised, and no longer applies


def compose(workspace: DeskWorkspace, briefing: Briefing, worker: str) -> str:
    """Render the prompt. A broken template is an outage of the worker."""
    entry_file, contract, baseline, base_check, patch = briefing
    body = entry_file.body
    mask = workspace.log.mask
    is_red_run = baseline.result is not None and contract.kind != "new-test"
    already_failing = base_check.failures[:_MOST_TESTS] if base_check else []
    variables = {
        "entry": entry_file.entry,
        "facts": body.facts,
        "contract": contract.kind,
        "verify": contract.verify,
        "repeat": baseline.repeat_runs,
        "base_failure": mask.text(baseline.why_red or ""),
        "base_excerpt": mask.text(excerpt(baseline.result)) if baseline.result and is_red_run else "",
        "check": workspace.project.check,
        "already_failing": [mask.text(one_line(case.id)) for case in already_failing],
        "protected": entry_file.entry.protect or [],
        "owner_notes": [note for note in body.notes if note.by == "owner"],
        "other_notes": [note for note in body.notes if note.by != "owner"][-_MOST_RECENT:],
        "attempts": [attempt for attempt in body.attempts if attempt.outcome != "outage"][-_MOST_RECENT:],
        "proposal": body.read("Proposal"),
        "proposal_is_stale": entry_file.proposal_is_stale,
    }
    try:
        environment = _environment(workspace.context.home.templates)
        text = environment.get_template(_TEMPLATE).render(variables)
    except Exception as error:  # A template can raise whatever the values that it touches can.
        line = f":{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise Unavailable(f"templates/{_TEMPLATE}{line} is broken: {error}", worker) from None
    feedback = [item for item in entry_file.entry.feedback if not item.settled]
    if feedback:  # It has a template of its own, so that it also follows an owner's prompt.
        revision = environment.get_template(_REVISION_TEMPLATE)
        text += revision.render(entry=entry_file.entry, feedback=feedback, patch=mask.text(patch)[:_LONGEST_PATCH])
    return text


def _environment(owners_templates: Path) -> jinja2.Environment:
    """Return the templates. The owner's are read anew each time, since they may change while a worker runs."""
    has_overrides = any(owners_templates.glob("*"))
    return _environment_of([owners_templates, _BUILT_IN]) if has_overrides else _built_in_environment()


@cache
def _built_in_environment() -> jinja2.Environment:
    return _environment_of([_BUILT_IN])


def _environment_of(folders: list[Path]) -> jinja2.Environment:
    environment = SandboxedEnvironment(
        loader=jinja2.FileSystemLoader(folders, encoding="utf-8-sig"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(quoted=_quote_lines, data=_quote_name)
    return environment


def _quote_lines(text: str) -> str:
    return "\n".join(f"> {printable(line)}" for line in text.splitlines())


def _quote_name(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))
