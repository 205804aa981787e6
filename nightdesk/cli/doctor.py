"""`doctor`."""

import click

from fleet.files import printable
from nightdesk.cli.common import command, current_home, json_option, out, out_json


@command("doctor")
@click.option("--quick", is_flag=True, help="Do not run each project's `setup` and `check`.")
@json_option
def doctor(quick: bool, as_json: bool) -> None:
    """Say what would keep a night from its work, and how to mend it. Exits 1 if any check fails."""
    from nightdesk.doctor import CHECKS, examine

    rows, width = [], max(map(len, CHECKS))
    for name, result in examine(current_home(), quick=quick):
        message, mend = printable(result.message), result.mend and printable(result.mend)
        rows.append({"check": name, "status": result.status, "message": message, "mend": mend})
        if not as_json:  # as they come, since a project's check can take minutes
            lines = "\n".join(filter(None, [message, mend])).replace("\n", "\n" + " " * (width + 8))
            out(f"{result.status:4}  {name:{width}}  {lines}")
    if as_json:
        out_json(rows)
    click.get_current_context().exit(int(any(row["status"] == "fail" for row in rows)))
