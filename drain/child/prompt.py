"""The prompt that a child gets. The home's templates/prompt.txt.j2 takes the place of the built-in one."""

import json
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from drain.contract.bounds import protected_paths
from drain.contract.model import Contract
from drain.workspace.errors import Unavailable
from drain.workspace.workspace import DeskWorkspace
from fleet.files import printable
from gate.model.entry_file import EntryFile

_TEMPLATE = "prompt.txt.j2"
_MOST_RECENT = 10  # of other writers' notes, and of attempts


def compose(workspace: DeskWorkspace, entry_file: EntryFile, contract: Contract, worker: str) -> str:
    """Render the prompt. A broken template is an outage of the worker."""
    base = workspace.base
    body = entry_file.body
    variables = {
        "entry": entry_file.entry,
        "facts": body.facts,
        "verify": contract.verify,
        "check": base.project.check,
        "protected": protected_paths(base, contract, base.commit),
        "owner_notes": [note for note in body.notes if note.by == "owner"],
        "other_notes": [note for note in body.notes if note.by != "owner"][-_MOST_RECENT:],
        "attempts": [attempt for attempt in body.attempts if attempt.outcome != "outage"][-_MOST_RECENT:],
        "proposal": body.read("Proposal"),
        "proposal_is_stale": entry_file.proposal_is_stale,
    }
    try:
        return _environment(workspace.context.home.templates).get_template(_TEMPLATE).render(variables)
    except Exception as error:  # A template can raise whatever the values that it touches can.
        line = f":{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise Unavailable(f"templates/{_TEMPLATE}{line} is broken: {error}", worker) from None


def _environment(owners_templates: Path) -> jinja2.Environment:
    folders = [owners_templates, Path(__file__).with_name("templates")]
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
