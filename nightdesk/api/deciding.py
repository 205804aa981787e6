"""Committing a sitting, from the terminal or the page: one batch of answers, then the merges."""

from msgspec import Struct

from fleet.bugs import explain
from fleet.errors import DeskError
from gate.model.roles import Actor, Refused
from gate.storage.batch import Batch, Gate
from gate.verbs import deciding
from gate.verbs.deciding import Decision


class SittingResult(Struct):
    """`changed` entries were written after they were shown, and are left to be shown again."""

    settled: list[str] = []
    changed: list[str] = []
    not_merged: dict[str, str] = {}


def commit(gate: Gate, actor: Actor, decisions: list[Decision]) -> SittingResult:
    sat = SittingResult()
    with gate.batch(actor, "decide") as batch:
        actor.require("decide")
        current = []
        for decision in {decision.id: decision for decision in decisions}.values():
            entry_file = batch.readable(decision.id)
            if entry_file and entry_file.entry.is_open and decision.version in (None, entry_file.entry.version):
                current.append(decision)
            else:
                sat.changed.append(decision.id)
        answers = [decision for decision in current if decision.answer != "merge"]
        sat.settled = [entry_file.entry.id for entry_file in deciding.decide(batch, answers)]
        number = batch.number if answers else None
        branches = _branches(batch, current)
    held_back = {*sat.changed, *(decision.id for decision in answers if decision.answer == "snooze")}
    for merges, on_branch in branches:
        ids = [decision.id for decision in merges]
        if others := sorted(held_back & on_branch):
            why = f"not merged, because its branch also holds {', '.join(others)}, which is snoozed or has changed"
            sat.not_merged |= dict.fromkeys(ids, why)
            continue
        try:
            sat.settled += merge(gate, actor, merges[0], number)
        except (DeskError, OSError) as error:
            if isinstance(error, Refused) and error.stale:
                sat.changed += ids
            else:
                sat.not_merged |= dict.fromkeys(ids, explain(error, gate.home))
    return sat


def _branches(batch: Batch, decisions: list[Decision]) -> list[tuple[list[Decision], set[str]]]:
    """The merges by branch, since a branch is merged whole, each with the ids of all that is in review on it."""
    places = {entry.id: (entry.project, entry.review.branch) for entry in batch.busy() if entry.review}
    merges: dict[object, list[Decision]] = {}
    for decision in decisions:
        if decision.answer == "merge":
            merges.setdefault(places.get(decision.id, decision.id), []).append(decision)
    return [(together, {id for id in places if places[id] == place}) for place, together in merges.items()]


def merge(gate: Gate, actor: Actor, decision: Decision, part_of: int | None = None) -> list[str]:
    """Returns the ids of all the entries on the branch. `part_of` is the batch that the merge was decided with."""
    from drain.reviews import merge as merging
    from drain.workspace.context import RunContext
    from nightdesk.runtime import config

    return merging.merge(RunContext(gate.home, config.load(gate.home)), actor, decision.id, decision.version, part_of)
