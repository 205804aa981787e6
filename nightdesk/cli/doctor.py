"""The `doctor` command: prints the result of each check."""

import click

from fleet.files import printable
from nightdesk.cli.common import command, current_home, json_option, out, out_json


@command("doctor")
@click.option("--quick", is_flag=True, help="Do not run each project's `setup` and `check`.")
@json_option
def doctor(quick: bool, as_json: bool) -> None:
    """Say what would keep a night from its work, and how to mend it. Exits 1 if any check fails."""
    from nightdesk.doctor import CHECKS, run_checks  # It imports most of the program, which `--help` does not need.

    name_width = max(map(len, CHECKS))
    rows = []
    for name, result in run_checks(current_home(), quick=quick):
        message = printable(result.message)
        mend = printable(result.mend) if result.mend else None
        rows.append({"check": name, "status": result.status, "message": message, "mend": mend})
        if not as_json:  # Each is printed as it comes, since a project's check can take minutes.
            label = f"{result.status:4}  {name:{name_width}}  "
            text = f"{message}\n{mend}" if mend else message
            out(label + text.replace("\n", "\n" + " " * len(label)))
    if as_json:
        out_json(rows)
    has_failed = any(row["status"] == "fail" for row in rows)
    click.get_current_context().exit(1 if has_failed else 0)
