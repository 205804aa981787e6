"""What a child is told. The home's templates/prompt.txt.j2 takes the place of the built-in one."""

import json
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from drain.contract.judge import Contract, protected
from drain.workspace.context import Unavailable
from drain.workspace.workspace import DeskWorkspace
from fleet.files import printable
from gate.model.entry_file import EntryFile

_NAME = "prompt.txt.j2"
_RECENT = 10


def compose(workspace: DeskWorkspace, entry_file: EntryFile, contract: Contract, worker: str) -> str:
    base, body, folder = workspace.base, entry_file.body, workspace.context.home.templates
    loader = jinja2.FileSystemLoader([folder, Path(__file__).with_name("templates")], encoding="utf-8-sig")
    environment = SandboxedEnvironment(
        loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters.update(quoted=_quoted, data=_data)
    variables = {
        "entry": entry_file.entry,
        "facts": body.facts,
        "verify": contract.verify,
        "check": base.project.check,
        "protected": protected(base, contract, base.commit),
        "owner_notes": [note for note in body.notes if note.by == "owner"],
        "other_notes": [note for note in body.notes if note.by != "owner"][-_RECENT:],
        "attempts": [attempt for attempt in body.attempts if attempt.outcome != "outage"][-_RECENT:],
        "proposal": body.read("Proposal"),
        "proposal_is_stale": entry_file.proposal_is_stale,
    }
    try:
        return environment.get_template(_NAME).render(variables)
    except Exception as error:  # A template can raise whatever the values that it touches can.
        line = f":{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise Unavailable(f"templates/{_NAME}{line} is broken: {error}", worker) from None


def _quoted(text: str) -> str:
    return "\n".join(f"> {printable(line)}" for line in text.splitlines())


def _data(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))
