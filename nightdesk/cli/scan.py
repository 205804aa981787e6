"""`scan`."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import click

from brief.text import plural
from fleet.files import printable
from nightdesk.cli.common import command, current_home, json_option, out_json, outbox, say
from nightdesk.scan.survey import Found, Survey, describe, records, survey


@command("scan")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--rev", metavar="R", help="The commit to look at. Default: HEAD with paths, else each project's base.")
@click.option("--class", "classes", metavar="C", multiple=True, help="Only this class of finding.")
@click.option("--format", "form", type=click.Choice(["text", "json", "sarif"]), help="What to print. Default: text.")
@json_option
def scan(paths: tuple[Path, ...], rev: str | None, classes: tuple[str, ...], form: str | None, as_json: bool) -> None:
    """Print the findings in these repositories, or in all projects.

    It reads commits, so uncommitted changes are not seen. It changes no queue and needs no config.
    """
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"give either --json or --format {form}")
    home = None if outbox() else current_home()
    if home and not home.root.exists():
        with suppress(OSError):
            home.create()  # for the cache
    with _progress() as progress:
        looked = survey(home, list(paths), rev, classes or None, progress)
    if form == "sarif":
        from nightdesk.scan import sarif

        out_json(sarif.log(looked))
    elif as_json or form == "json":
        out_json(records(looked))
    else:
        for one in looked:
            if lines := list(_lines(records([one]))):
                click.echo("\n".join([_styled(one.project.name, bold=True), *lines, ""]))
        say(_summary(records(looked), sum(one.commit is not None for one in looked)))


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda what, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

    columns = (SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task("", total=None)
        yield lambda what, done, total: display.update(task, description=_styled(what), completed=done, total=total)


def _lines(result: Survey) -> Iterator[str]:
    """One project."""
    for action, heading, colour in (("file", "To file", "red"), ("report", "Reported only", "yellow")):
        found = [finding for finding in result.findings if finding.action == action]
        yield from _section(heading, colour, list(_by_file(found)))
    yield from _section("Held back", "yellow", [_styled(flood.reason) for flood in result.held_back])
    yield from _section("Ignored", "cyan", [_styled(describe(rule)) for rule in result.ignored])
    classes: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for skip in result.skipped:
        classes[skip.file, skip.reason].append(skip.cls)
    skips = [f"{', '.join(names)}{f' in {file}' if file else ''}: {why}" for (file, why), names in classes.items()]
    yield from _section("Skipped", "magenta", [_styled(skip) for skip in skips])


def _section(heading: str, colour: str, lines: list[str]) -> list[str]:
    return [f"  {_styled(heading, fg=colour)}", *(f"    {line}" for line in lines)] if lines else []


def _by_file(findings: list[Found]) -> Iterator[str]:
    for file, group in groupby(findings, key=lambda finding: finding.file):
        yield _styled(file, bold=True)
        for finding in group:
            yield f"{finding.line or '':>6}  {_styled(finding.cls, fg='cyan')}  {_styled(finding.message)}"
            if finding.repair:
                yield f"{'':>6}  {_styled('repair:', fg='green')} {_styled(finding.repair.text)}"


def _styled(text: str, *, fg: str | None = None, bold: bool | None = None) -> str:
    """On one line, so that no name or message can pass for a line of ours."""
    line = " ".join(printable(text).splitlines())
    return click.style(line, fg=fg, bold=bold) if fg or bold else line


def _summary(result: Survey, projects: int) -> str:
    filed = sum(finding.action == "file" for finding in result.findings)
    counts = {
        "to file": filed,
        "reported only": len(result.findings) - filed,
        "with a repair": sum(finding.repair is not None for finding in result.findings),
    }
    parts = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    sentences = [f"{plural(len(result.findings), 'finding')} in {plural(projects, 'project')}{parts and ': '}{parts}."]
    if ignored := sum(rule.count for rule in result.ignored):
        sentences.append(f"{ignored} more ignored.")
    if skips := {(skip.project, skip.file, skip.reason) for skip in result.skipped}:
        sentences.append(f"{plural(len(skips), 'skip')}, so there may be more.")
    return " ".join(sentences)
