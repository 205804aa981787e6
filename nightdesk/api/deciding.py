"""The owner's answers: given by `decide ANSWER`, given together in a sitting, or taken back."""

from collections.abc import Callable, Collection
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from fleet import clock, files
from fleet.bugs import explain
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from gate.model.entry_file import EntryFile
from gate.model.roles import Actor, Refused
from gate.policy.revising import review_or_revised
from gate.storage.batch import Batch, Gate
from gate.verbs import deciding, writing
from gate.verbs.deciding import SNOOZE as SNOOZE
from gate.verbs.deciding import Decision as Decision
from nightdesk.api import requeueing, views
from nightdesk.api.views import JsonObject
from nightdesk.runtime import config


class Note(NamedTuple):
    """A note on an entry that gets no answer, and the version that it was written for."""

    id: str
    version: int
    text: str


class SittingResult(Struct):
    """What came of a sitting's answers, by entry id.

    `changed` entries were written after they were shown, so their answers were not used. `not_merged` has the reasons.
    `noted` entries got only a note. `warnings` say why no night will work an entry that went back to the queue.
    `undo_batch` is the batch of the answers other than merge. `remarks` say what was not published or run.
    """

    settled: list[str] = []
    noted: list[str] = []
    changed: list[str] = []
    not_merged: dict[str, str] = {}
    warnings: dict[str, str] = {}
    undo_batch: int | None = None
    remarks: list[str] = []


def answer(
    home: Home,
    actor: Actor,
    decisions: list[Decision],
    *,
    snooze_until: datetime | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> list[JsonObject]:
    """Apply answers other than merge, all or none, and return their entries. `snooze_until` is in local time.

    `say` is told if approved work could not be published, or if no night will work an entry.
    """
    decisions = _with_notes_masked(home, decisions)
    with Gate(home).batch(actor, "decide") as batch:
        if snooze_until:
            length = _snooze_length(snooze_until, batch.now)
            decisions = [decision._replace(length=length) for decision in decisions]
        answered = _decide(home, batch, decisions)
    _update_branches(home, _closed(answered), say)
    for id, why in requeueing.why_never_worked(home, answered, decisions).items():
        say(f"{id}: {why}")
    return [views.in_full(entry_file) for entry_file in _publish_approved(home, answered, decisions, say)]


def merge(
    home: Home, actor: Actor, decisions: list[Decision], say: Callable[[str], None] = lambda _: None
) -> list[JsonObject]:
    """Merge these reviews' branches, but for what is set aside. Return the merged entries, or raise at a failure."""
    decisions = _with_notes_masked(home, decisions)
    with Gate(home).batch() as batch:
        branches = _group_by_branch(batch, decisions)
    merged_ids = []
    for branch_decisions in branches:
        merged_ids += _merge_branch(home, actor, branch_decisions, say)
    with Gate(home).batch(actor, "decide") as batch:
        return [views.in_full(batch.get(id)) for id in merged_ids]


def undo(
    home: Home, actor: Actor, say: Callable[[str], None] = lambda _: None, batch_number: int | None = None
) -> list[JsonObject]:
    """Take back a batch of the owner's answers, by default the last, except its merges. Return its entries."""
    with Gate(home).batch(actor, "undo") as batch:
        restored = deciding.undo(batch, batch_number)
    _update_branches(home, restored, say)
    return [views.in_full(entry_file) for entry_file in restored]


def commit_sitting(
    home: Home, actor: Actor, decisions: list[Decision], *, notes: Collection[Note] = (), along: Collection[str] = ()
) -> SittingResult:
    """Commit a sitting: first one batch with the notes and all answers but merge, then the merges, a branch at a time.

    An entry merges only if it is answered `merge` here, or was earlier and is named in `along`.
    """
    result = SittingResult()
    last_decisions = {decision.id: decision for decision in _with_notes_masked(home, decisions)}
    with Gate(home).batch(actor, "decide") as batch:
        actor.require("decide")
        answers, merges = [], []
        for decision in last_decisions.values():
            if not _is_as_shown(batch, decision.id, decision.version):
                result.changed.append(decision.id)
            elif decision.answer == "merge":
                merges.append(decision)
            else:
                answers.append(decision)
        _save_notes(home, batch, notes, result)
        answered = _decide(home, batch, answers)
        result.settled = [entry_file.entry.id for entry_file in answered]
        result.undo_batch = batch.number if answers else None
        branches = _group_by_branch(batch, merges)

    _update_branches(home, _closed(answered), result.remarks.append)
    _publish_approved(home, answered, answers, result.remarks.append)
    result.warnings = requeueing.why_never_worked(home, answered, answers)
    for branch_decisions in branches:
        ids = [decision.id for decision in branch_decisions]
        try:
            result.settled += _merge_branch(
                home, actor, branch_decisions, result.remarks.append, along=along, part_of=result.undo_batch
            )
        except (DeskError, OSError) as error:
            if isinstance(error, Refused) and error.stale:
                result.changed += ids
            else:
                result.not_merged |= dict.fromkeys(ids, explain(error, home))
    return result


def _decide(home: Home, batch: Batch, decisions: list[Decision]) -> list[EntryFile]:
    answered = deciding.decide(batch, [requeueing.with_repair_if_needed(home, batch, each) for each in decisions])
    requeueing.require_workers(home, answered, decisions)
    return answered


def _save_notes(home: Home, batch: Batch, notes: Collection[Note], result: SittingResult) -> None:
    if not notes:
        return
    mask = config.mask(home)
    for note in notes:
        if _is_as_shown(batch, note.id, note.version):
            writing.note(batch, note.id, mask.text(note.text))
            result.noted.append(note.id)
        else:
            result.changed.append(note.id)


def _publish_approved(
    home: Home, answered: list[EntryFile], decisions: list[Decision], say: Callable[[str], None]
) -> list[EntryFile]:
    """Publish the reviews that `approve` has just made or let through, and return the entries as they then are.

    The answers stand whatever happens here, and the next night publishes what is left.
    """
    approved_ids = {decision.id for decision in decisions if decision.answer == "approve"}
    approved = [entry_file.entry for entry_file in answered if entry_file.entry.id in approved_ids]
    unpublished = [entry for entry in approved if entry.review and not entry.review.published]
    if not unpublished:
        return answered
    # Only these answers need git and the config, which are slow to import.
    from drain.reviews import venues
    from drain.workspace.context import RunContext
    from nightdesk.runtime import config

    for entry in unpublished:
        try:
            venues.publish_waiting(RunContext(home, config.load(home), say), entry)
        except (DeskError, OSError) as error:
            say(f"{entry.id} is approved, but its branch is not made yet: {explain(error, home)}")
    with Gate(home).batch() as batch:
        return [batch.find_readable(entry_file.entry.id) or entry_file for entry_file in answered]


def _closed(entry_files: list[EntryFile]) -> list[EntryFile]:
    return [entry_file for entry_file in entry_files if not entry_file.entry.is_open]


def _update_branches(home: Home, entry_files: list[EntryFile], say: Callable[[str], None]) -> None:
    """Remove the local branches that these entries no longer need, and bring back those that they need again.

    The answers stand whatever happens here, and the next night does what is left.
    """
    entries = [each.entry for each in entry_files if review_or_revised(each.entry) or each.entry.kept_work]
    if not entries:
        return
    # Only these answers need git and the config, which are slow to import.
    from drain.reviews import removal
    from drain.workspace.context import RunContext

    for name in sorted({entry.project for entry in entries}):
        try:
            context = RunContext(home, config.load(home), say)
            own_entries = [entry for entry in entries if entry.project == name]
            removal.follow_answer(context, context.settings.project(name), own_entries)
        except (DeskError, OSError) as error:
            say(f"{name}: its branches are left as they are: {explain(error, home)}")


def _snooze_length(until: datetime, now: datetime) -> str:
    """Return the time from `now` to the local time `until`, as a duration such as 6d 12h."""
    if until <= now.astimezone().replace(tzinfo=None):
        raise BadInput(f"--until {until:%Y-%m-%d %H:%M} is in the past")
    if until.year - now.year > deciding.LONGEST_SNOOZE_YEARS:
        raise deciding.snooze_too_long_error()
    return clock.format_duration((until.astimezone() - now).total_seconds())


def _is_as_shown(batch: Batch, id: str, version: int | None) -> bool:
    """Whether the entry is still open, and at the version that the answer was given to."""
    entry_file = batch.find_readable(id)
    if not entry_file:
        return False
    return entry_file.entry.is_open and version in (None, entry_file.entry.version)


def _group_by_branch(batch: Batch, decisions: list[Decision]) -> list[list[Decision]]:
    """Group merges by branch, each to be verified as one. An entry that is not in review is a group by itself."""
    branch_of = {entry.id: (entry.project, entry.review.branch) for entry in batch.busy() if entry.review}
    groups: dict[object, list[Decision]] = {}
    for decision in decisions:
        branch = branch_of.get(decision.id, decision.id)
        groups.setdefault(branch, []).append(decision)
    return list(groups.values())


def _merge_branch(
    home: Home,
    actor: Actor,
    decisions: list[Decision],
    say: Callable[[str], None],
    *,
    along: Collection[str] | None = None,
    part_of: int | None = None,
) -> list[str]:
    """Merge on one branch, and return the ids that merged. The owner's merges take turns, whoever starts them."""
    # Only a merge needs git and the config, which are slow to import.
    from drain.reviews import merge as merging
    from drain.workspace.context import RunContext
    from nightdesk.runtime import config, orders

    context = RunContext(home, config.load(home), say)
    context.orders = orders.watch(home, context.settings, despite_pause=True)
    with files.locked(home.root / ".merge.lock"):
        return merging.merge(context, actor, decisions, along=along, part_of=part_of)


def _with_notes_masked(home: Home, decisions: list[Decision]) -> list[Decision]:
    if not any(decision.note for decision in decisions):
        return decisions
    mask = config.mask(home)
    return [decision._replace(note=decision.note and mask.text(decision.note)) for decision in decisions]
