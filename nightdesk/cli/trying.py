"""The commands `verify`, `try` and `diff`, and the run of a new contract with which `add` ends at a terminal.

The API is imported inside each function, so that `--help` does not load the drain.
"""

import sys
from typing import TYPE_CHECKING

import click

from fleet.errors import DeskError
from nightdesk.cli.common import caller, command, existing_home, json_option, out, out_json, say
from nightdesk.cli.evidence import format_evidence, format_files

if TYPE_CHECKING:
    from nightdesk.api.trying import ContractRun, RequestedTry

_FILE_FIELDS = ("path", "added", "removed", "notes", "generated", "versions")


@command("verify")
@click.argument("id")
@click.option("--rev", metavar="R", help="Judge this commit or branch. Default: the base.")
@json_option
def verify(id: str, rev: str | None, as_json: bool) -> None:
    """Run an entry's contract now, and change nothing.

    It says why the contract is red, with the tests that fail and their output. Exit status: 0 green, 1 red.
    """
    from nightdesk.api import trying

    run = trying.run_contract(existing_home(), caller(), id, say, rev)
    if as_json:
        out_json(run)
    else:
        out(_format_run(run))
    if not run.green:
        click.get_current_context().exit(1)


@command("try")
@click.argument("id")
@click.option("--worker", metavar="W", help="The worker that tries it. Default: the one that a night would choose.")
@click.option("--again", is_flag=True, help="Judge the kept work of its last failed try, and start no child.")
@json_option
def try_entry(id: str, worker: str | None, again: bool, as_json: bool) -> None:
    """Make one try of an entry now, as a night would.

    It counts against the night's budget. The entry may have had its try tonight, or wait for you after failed tries.
    Exit status: 0 if it made a review or closed the entry, and otherwise 1.
    """
    if again and worker:
        raise click.UsageError("--again starts no child, so it takes no --worker")
    from nightdesk.api import trying

    tried = trying.make_try(existing_home(), caller(), id, say, worker, again=again)
    if as_json:
        out_json(tried.entry)
    else:
        out(_format_try(tried))
    if not tried.succeeded:
        click.get_current_context().exit(1)


@command("diff")
@click.argument("id")
@click.option("--commit", is_flag=True, help="Show its first bad commit, or the commit that undid its work.")
@json_option
def diff(id: str, commit: bool, as_json: bool) -> None:
    """Show what a review would merge now, or else the last failed try's change.

    Tests whose expectations it changed come first. In a pipe, it is a patch for `git apply`.
    """
    from nightdesk.api.diffs import MAX_BYTES, find_diff

    found = find_diff(existing_home(), id, of_commit=commit)
    text = found.patch.decode(errors="replace")
    if as_json:
        files = [{name: getattr(file, name) for name in _FILE_FIELDS} for file in found.change.files]
        out_json({"id": id, "source": found.source, "diff": text, "files": files, "warnings": found.warnings})
    elif sys.stdout.isatty():
        out("\n".join([*format_files(found.change.files), "", text.removesuffix("\n")]))
    else:
        click.echo(found.patch, nl=False)
    for warning in [] if as_json else found.warnings:
        say(warning)
    if found.is_cut:
        raise DeskError(f"the diff is cut off at {MAX_BYTES:,} bytes")


def say_why_new_contract_is_red(id: str) -> None:
    """Run a new entry's contract once, and say what it shows. The entry stays, whatever happens here."""
    say("Running its contract once. Ctrl-C or --no-run skips this.")
    try:
        from nightdesk.api import trying

        run = trying.run_contract(existing_home(), caller(), id, say, once=True)
    except KeyboardInterrupt:
        say(f"{id} is added. Its contract was not run.")
    except (DeskError, OSError) as error:
        say(f"{id} is in the queue, but its contract was not run to the end: {error}")
    else:
        say(f"{id} is green already: {run.reason}." if run.green else _format_run(run))


def _format_run(run: "ContractRun") -> str:
    green = "flagged" if run.flags else "green"
    lines = [f"{run.id} is {green if run.green else 'red'}: {' '.join(run.reason.split())}"]
    lines += format_evidence(run.flags, run.tests, run.excerpt)
    if run.log and not run.green:
        lines.append(f"  log: {' '.join(run.log.splitlines())}")
    return "\n".join(lines)


def _format_try(tried: "RequestedTry") -> str:
    entry = tried.entry
    attempt = tried.attempt
    if not attempt and tried.succeeded:
        return f"{entry['id']}: its command changed nothing, so it is closed"
    if not attempt:
        return f"{entry['id']} needs you: {' '.join((entry['why'] or '').split())}"
    detail = " ".join(attempt.detail.split())
    lines = [f"{entry['id']}: {attempt.verdict}" if attempt.flags else f"{entry['id']}: {attempt.verdict}, {detail}"]
    lines += format_evidence(attempt.flags, attempt.tests, attempt.excerpt, attempt.files)
    if entry["state"] == "review":
        lines.append(f"  review: {entry['url'] or entry['branch']}")
    return "\n".join(lines)
