"""The `scan` command: its flags, its progress bar, and the findings as text."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import click

from brief.text import plural
from fleet.files import printable
from nightdesk.cli.common import command, current_home, json_option, out_json, outbox, say
from nightdesk.scan.records import FindingRecord, SkipRecord, to_records
from nightdesk.scan.run import ProjectScan, ShowProgress, scan_projects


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
    home = None if outbox() else current_home()  # A child may not touch the home.
    with _progress_bar() as progress:
        scans = scan_projects(home, list(paths), rev=rev, classes=classes or None, progress=progress)
    if form == "sarif":
        from nightdesk.scan.sarif import to_sarif  # It imports importlib.metadata, which is slow.

        out_json(to_sarif(scans))
    elif as_json or form == "json":
        out_json(to_records(scans))
    else:
        for project_scan in scans:
            _print_project(project_scan)
        say(_summary(scans))


@contextmanager
def _progress_bar() -> Iterator[ShowProgress]:
    """Show a bar on standard error if that is a terminal. Only then is rich imported."""
    if not sys.stderr.isatty():
        yield lambda what, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

    columns = (SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task("", total=None)
        yield lambda what, done, total: display.update(task, description=_styled(what), completed=done, total=total)


def _print_project(project_scan: ProjectScan) -> None:
    """Print a project's name and its results, or nothing if it has none."""
    records = to_records([project_scan])
    lines = [
        *_section("To file", "red", _finding_lines(records.with_action("file"))),
        *_section("Reported only", "yellow", _finding_lines(records.with_action("report"))),
        *_section("Held back", "yellow", [_styled(record.reason) for record in records.held_back]),
        *_section("Ignored", "cyan", [_styled(rule.describe()) for rule in records.ignored]),
        *_section("Skipped", "magenta", _skip_lines(records.skipped)),
    ]
    if lines:
        click.echo("\n".join([_styled(project_scan.project.name, bold=True), *lines, ""]))


def _section(heading: str, colour: str, lines: list[str]) -> list[str]:
    if not lines:
        return []
    return [f"  {_styled(heading, fg=colour)}", *(f"    {line}" for line in lines)]


def _finding_lines(findings: list[FindingRecord]) -> list[str]:
    """Return the findings under the name of each file."""
    lines = []
    for file, in_file in groupby(findings, key=lambda finding: finding.file):
        lines.append(_styled(file, bold=True))
        for finding in in_file:
            lines.append(f"{finding.line or '':>6}  {_styled(finding.cls, fg='cyan')}  {_styled(finding.message)}")
            if finding.repair:
                lines.append(f"{'':>6}  {_styled('repair:', fg='green')} {_styled(finding.repair.text)}")
    return lines


def _skip_lines(skips: list[SkipRecord]) -> list[str]:
    """Return a line for each file and reason, which names the classes that were skipped for it."""
    classes: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for skip in skips:
        classes[skip.file, skip.reason].append(skip.cls)
    lines = []
    for (file, reason), names in classes.items():
        where = f" in {file}" if file else ""
        lines.append(_styled(f"{', '.join(names)}{where}: {reason}"))
    return lines


def _styled(text: str, *, fg: str | None = None, bold: bool | None = None) -> str:
    """Return `text` styled and on one line, so that no name or message can pass for a line of ours."""
    line = " ".join(printable(text).splitlines())
    return click.style(line, fg=fg, bold=bold) if fg or bold else line


def _summary(scans: list[ProjectScan]) -> str:
    """Return the closing line, which counts the findings, those ignored and the skips."""
    records = to_records(scans)
    opened = [project_scan for project_scan in scans if project_scan.commit]
    total = f"{plural(len(records.findings), 'finding')} in {plural(len(opened), 'project')}"
    kinds = {
        "to file": records.with_action("file"),
        "reported only": records.with_action("report"),
        "with a repair": [finding for finding in records.findings if finding.repair],
    }
    counts = ", ".join(f"{len(findings)} {kind}" for kind, findings in kinds.items() if findings)
    sentences = [f"{total}: {counts}." if counts else f"{total}."]
    ignored = sum(rule.count for rule in records.ignored)
    if ignored:
        sentences.append(f"{ignored} more ignored.")
    skips = {(skip.project, skip.file, skip.reason) for skip in records.skipped}
    if skips:
        sentences.append(f"{plural(len(skips), 'skip')}, so there may be more.")
    return " ".join(sentences)
