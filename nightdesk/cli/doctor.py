"""`doctor`."""

import click

from fleet.files import printable
from nightdesk.cli.common import command, current_home, json_option, out, out_json


@command("doctor")
@json_option
def doctor(as_json: bool) -> None:
    """Say what would keep a night from its work, and how to mend it. Exits 1 if any check fails."""
    from nightdesk.doctor import examine

    results = list(examine(current_home()))
    if as_json:
        rows = (
            (name, each.status, printable(each.message), each.mend and printable(each.mend)) for name, each in results
        )
        out_json([dict(zip(("check", "status", "message", "mend"), row, strict=True)) for row in rows])
    else:
        width = max(len(name) for name, _ in results)
        for name, result in results:
            out(f"{result.status:4}  {name:{width}}  {result.message}")
            if result.mend:
                out(f"{'':{width + 8}}{result.mend}")
    if any(result.status == "fail" for _, result in results):
        click.get_current_context().exit(1)
