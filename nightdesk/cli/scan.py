"""`scan`."""

from contextlib import suppress
from pathlib import Path

import click

from fleet.errors import BadInput
from fleet.typed_yaml import suggest
from lenses.registry import CLASSES
from nightdesk import survey
from nightdesk.cli.common import command, current_home, json_option, out, out_json, outbox, say


@command("scan")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--rev", metavar="R", help="The commit to look at. Default: HEAD with paths, else each project's base.")
@click.option("--class", "classes", metavar="C", multiple=True, help="Only this class of finding.")
@json_option
def scan(paths: tuple[Path, ...], rev: str | None, classes: tuple[str, ...], as_json: bool) -> None:
    """Print the findings in these repositories, or in all projects.

    It reads commits, so uncommitted changes are not seen. It changes no queue and needs no config.
    """
    for name in classes:
        if name not in CLASSES:
            raise BadInput(f"no lens finds {name!r}; {suggest(name, sorted(CLASSES))}")
    home = None if outbox() else current_home()
    if home and not home.root.exists():
        with suppress(OSError):
            home.create()  # for the cache
    result = survey.survey(home, list(paths), rev, classes or None)
    if as_json:
        out_json(result)
        return
    for finding in result.findings:
        repair = f"\n    repair: {finding.repair.text}" if finding.repair else ""
        out(f"{finding.project}: {finding.file}:{finding.line}: {finding.cls}: {finding.message}{repair}")
    for skip in result.skipped:
        where = f"{skip.project}: {skip.file}" if skip.file else skip.project
        say(f"{where}: {skip.cls} skipped: {skip.reason}")
    repairs = sum(finding.repair is not None for finding in result.findings)
    say(f"{len(result.findings)} found, {repairs} with a repair, {len(result.skipped)} skipped.")
