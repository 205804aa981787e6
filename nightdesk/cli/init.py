"""`init`."""

from pathlib import Path

import click

from fleet import config_edit
from nightdesk import enrol
from nightdesk.cli.common import command, current_home, json_option, out, out_json, say, table


@command("init")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--agent", type=click.Choice(["claude", "codex"]), help="Let this coding agent take what no repair can fix."
)
@json_option
def init(paths: tuple[Path, ...], agent: str | None, as_json: bool) -> None:
    """Write the config from repositories, or folders of them.

    In a folder, only repositories that you have committed to are enrolled. Running it again keeps your edits.
    """
    outcome = enrol.enrol(current_home(), list(paths))
    if agent:
        config_edit.set_key(current_home(), ["workers", agent], {"agent": agent}, keep=True)
        say(f"{agent} will work with its own login. To use an API key, name that variable under the worker's `env`.")
    if as_json:
        out_json(outcome)
        return
    if outcome.enrolled:
        rows = [
            [added.name, added.path, f"(check: {added.suggested_check}?)" * bool(added.suggested_check)]
            for added in outcome.enrolled
        ]
        out("Enrolled:\n" + _indented(table(rows)))
    if outcome.already:
        out(f"Already enrolled: {', '.join(outcome.already)}")
    if outcome.left_out:
        out(
            "Left out (name one directly to enrol it):\n"
            + _indented(table([[r.path, r.reason] for r in outcome.left_out]))
        )
    out(f"\nThe config is {outcome.config}")
    if outcome.enrolled:
        out("No check runs until you uncomment it there. Next: nightdesk night --dry-run, then nightdesk night")


def _indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")
