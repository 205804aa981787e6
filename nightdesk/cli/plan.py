"""The `plan` command."""

from fleet import clock
from nightdesk.api.planning import Plan, PlannedQueue, read_plan
from nightdesk.cli.common import command, existing_home, json_option, out, out_json, say, table


@command("plan")
@json_option
def show_plan(as_json: bool) -> None:
    """Show the order of the work, what holds it up, and how long it takes."""
    queue = read_plan(existing_home())
    plan = queue.plan
    for fault in queue.faults:
        say(fault)
    if as_json:
        out_json(plan)
        return
    open_ids = {"ready": plan.ready, "blocked": plan.blocked, "exhausted": plan.exhausted, "running": plan.running}
    rows = _rows(queue, open_ids)
    if rows:
        out(table(rows) + "\n")
    counts = [f"{len(ids)} {status}" for status, ids in open_ids.items()]
    out(f"{', '.join(counts)}, {len(plan.done)} done.")
    if plan.serial_s:
        out(_describe_duration(plan))


def _rows(queue: PlannedQueue, ids_by_status: dict[str, list[str]]) -> list[list[str]]:
    """Return a row for each task, in the order of work. Those that a cycle leaves out of that order come last."""
    status_of = {id: status for status, ids in ids_by_status.items() for id in ids}
    rows = []
    for id in dict.fromkeys([*queue.plan.order, *status_of]):
        entry = queue.entries[id]
        obstacle = queue.plan.waits.get(id)
        title = f"{entry.title} ({obstacle})" if obstacle else entry.title
        rows.append([id, status_of[id], entry.estimate or "", title])
    return rows


def _describe_duration(plan: Plan) -> str:
    path = " -> ".join(plan.critical_path)
    serial = clock.format_duration(plan.serial_s)
    critical = clock.format_duration(plan.critical_s)
    text = f"{serial} of work; the critical path, {path}, takes {critical}."
    if plan.unestimated:
        text += f" Not counted: {len(plan.unestimated)} with no estimate."
    return text
