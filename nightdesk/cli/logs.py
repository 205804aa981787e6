"""`logs`."""

import sys
from pathlib import Path

import click

from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import Written
from gate.model.roles import OWNER
from gate.storage import trace
from nightdesk.cli.common import command, json_option, open_gate, out, out_json, say


@command("logs")
@click.argument("id")
@click.option(
    "--try", "number", type=click.IntRange(1), metavar="N", help="The Nth try that is kept. Default: the last."
)
@click.option("--diff", is_flag=True, help="Print what a failed try changed, for `git apply`.")
@json_option
def logs(id: str, number: int | None, diff: bool, as_json: bool) -> None:
    """Show the output of a try, also of one that is running."""
    gate = open_gate()
    with gate.batch(OWNER) as batch:
        batch.get(id)
    kept = _logs_of(gate.home, id)
    if not kept or (number or 0) > len(kept):
        raise DeskError(f"{id} has only {len(kept)} logs" if kept else f"no log of {id} is kept")
    log = kept[(number or 0) - 1]
    number, night, patch = kept.index(log) + 1, log.parent.name, log.with_suffix(".diff")
    if as_json:
        texts = {path.suffix[1:]: path.read_text(errors="replace") if _is_kept(path) else None for path in (log, patch)}
        out_json({"id": id, "night": night, "try": number, "tries": len(kept), **texts})
    elif not diff:
        say(f"Try {number} of {len(kept)}, night of {night}." + _is_kept(patch) * " --diff shows its change.")
        out(log.read_text(errors="replace").rstrip("\n"))
    elif not _is_kept(patch):
        raise DeskError("that try kept no diff: it changed nothing, or its work is on a branch")
    elif sys.stdout.isatty():
        out(patch.read_text(errors="replace"))
    else:
        click.echo(patch.read_bytes(), nl=False)


def _logs_of(home: Home, id: str) -> list[Path]:
    """Oldest first. Repairs that share a branch share a log, which bears the first one's id."""
    paths = set(home.logs.glob(f"*/{id}.*.log"))
    if not paths:
        nights = {folder.name for folder in home.logs.glob("*")}
        for event in trace.backwards([path for path in trace.paths(home.traces) if path.stem in nights]):
            if isinstance(event, Written) and event.entry.id == id and event.attempt and event.attempt.log:
                paths.add(home.root / event.attempt.log)
    return sorted(filter(_is_kept, paths), key=lambda path: (path.parent.name, path.stat().st_mtime_ns))


def _is_kept(path: Path) -> bool:
    """The desk makes no link, so what one leads to is no log."""
    return path.is_file() and not (path.is_symlink() or path.parent.is_symlink())
