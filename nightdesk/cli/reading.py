"""`list`, `show` and `plan`."""

import click
import msgspec

from fleet import clock
from gate.policy import plan
from nightdesk.api import views
from nightdesk.api.listing import find
from nightdesk.cli import entries
from nightdesk.cli.common import command, json_option, open_gate, out, out_json, remote_counter, say, table


@command("list")
@click.option("--ready", is_flag=True, help="Only what is workable now, next first.")
@click.option("--all", "everything", is_flag=True, help="Closed entries too.")
@click.option("--project", metavar="P", help="Only this project's.")
@json_option
def list_entries(ready: bool, everything: bool, project: str | None, as_json: bool) -> None:
    """List the open entries."""
    if ready and everything:
        raise click.UsageError("give --ready or --all, not both")
    remote = remote_counter()
    found = remote.listed(ready, everything, project) if remote else find(open_gate(), ready, everything, project)
    for fault in found["faults"]:
        say(fault)
    if as_json:
        out_json(found["entries"])
    elif found["entries"]:
        out(entries.lines(msgspec.convert(found["entries"], list[views.EntrySummary])))
    else:
        say("Nothing is ready." if ready else "The queue is empty.")


@command("show")
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show one entry, with its facts, attempts and notes."""
    from gate.model.roles import OWNER

    if remote := remote_counter():
        view = remote.show(id)
    else:
        with open_gate().batch(OWNER) as batch:
            view = views.whole(batch.get(id))
    if as_json:
        out_json(view)
    else:
        out(entries.spelled_out(view))


@command("plan")
@json_option
def show_plan(as_json: bool) -> None:
    """Show the order of the work, what holds it up, and how long it takes."""
    with open_gate().batch() as batch:
        listing = batch.listing()
        done = [id for id, line in batch.store.ledger.lines() if line.state == "done"]
        made = plan.make(listing.entries, batch, done)
        faults = [*listing.unreadable, *plan.faults(listing.entries, batch.state_of)]
    for fault in faults:
        say(fault)
    if as_json:
        out_json(made)
        return
    groups = {"ready": made.ready, "blocked": made.blocked, "exhausted": made.exhausted, "running": made.running}
    category = {id: name for name, ids in groups.items() for id in ids}
    rows = []
    for id in dict.fromkeys([*made.order, *category]):
        entry, wait = listing.entries[id], made.waits.get(id)
        rows.append([id, category[id], entry.estimate or "", entry.title + (f" ({wait})" if wait else "")])
    if rows:
        out(table(rows) + "\n")
    out(", ".join(f"{len(ids)} {name}" for name, ids in (groups | {"done": made.done}).items()) + ".")
    if made.serial_s:
        unestimated = f" Not counted: {len(made.unestimated)} with no estimate." if made.unestimated else ""
        path = f"the critical path, {' -> '.join(made.critical_path)}, takes {clock.spell(made.critical_s)}"
        out(f"{clock.spell(made.serial_s)} of work; {path}.{unestimated}")
