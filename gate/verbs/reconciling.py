"""Bringing entries in line with what the desk finds: on the base, on a review's branch, in the config or in queue/."""

from gate.model.body import Body
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile, has_new_contract
from gate.model.events import Stamp, Written
from gate.storage import history
from gate.storage.batch import Batch
from gate.verbs import revising, transitions
from gate.verbs.dependents import ask_about_dependents


def close_as_merged(batch: Batch, id: str, how: str, if_version: int | None = None) -> EntryFile:
    """Close an entry whose review is on the base. The desk may have found it there, or the owner just merged it."""
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("decide" if batch.actor.role == "owner" else "judge")
    transitions.close(batch, entry_file, state="done", verb="merged", why=how)
    return entry_file


def close_as_gone_from_base(batch: Batch, id: str, commit: str) -> None:
    """Close a lens's entry as done, because its findings have left the base by themselves."""
    entry_file = _get_as_desk(batch, id)
    why = f"Its findings are gone from the base at {commit[:10]}."
    transitions.close(batch, entry_file, state="done", verb="gone", why=why)


def close_as_superseded(batch: Batch, id: str, why: str) -> None:
    """Close an entry as done, because the base meets its contract without the work in its review."""
    entry_file = _get_as_desk(batch, id)
    transitions.close(batch, entry_file, state="done", verb="superseded", why=why)


def withdraw_as_moved(batch: Batch, id: str, new_path: str) -> None:
    """Drop a lens's entry whose file has moved. The scan files what it still finds there."""
    withdraw_entry(batch, id, f"Its file has moved to {new_path}, and what is still wrong there is filed anew.")


def ask_about_revert(batch: Batch, id: str, why: str) -> None:
    """Put an entry to the owner, open again if it was done, because its merged work has left the base.

    Until they answer, it is not tried, its findings are not filed again, and what comes after it waits.
    """
    entry_file = batch.get(id)
    batch.actor.require("judge")
    transitions.discard_review(entry_file.entry)
    entry_file.entry.snoozed = None
    entry_file.entry.ask_owner("reverted", why)
    entry_file.body.add_result(why)
    batch.save(entry_file, "reverted", why)


def drop_rejected_review(batch: Batch, id: str, why: str) -> None:
    """Drop an entry whose review the owner turned down. If its contract has changed since, it is tried anew."""
    entry_file = _get_as_desk(batch, id)
    if has_new_contract(entry_file.entry):
        send_back_review(batch, id, "Its verify or its project has changed, so the work is to be done again.")
        return
    transitions.close(batch, entry_file, state="dropped", verb="drop", why=why)
    ask_about_dependents(batch)


def withdraw_entry(batch: Batch, id: str, why: str) -> None:
    """Drop a lens's entry whose findings are now ignored, or only reported."""
    _drop_without_muting(batch, [id], why)


def withdraw_project(batch: Batch, project: str) -> int:
    """Drop every open entry of a project that was taken off the desk, and return how many there were."""
    ids = [id for id, entry in batch.listing().entries.items() if entry.project == project]
    _drop_without_muting(batch, ids, "Its project was taken off the desk.")
    return len(ids)


def send_back_review(batch: Batch, id: str, why: str) -> None:
    """Put an entry back in the queue, because its review can no longer be merged."""
    entry_file = _get_as_desk(batch, id)
    transitions.discard_review(entry_file.entry)
    entry_file.body.add_result(why)
    batch.save(entry_file, "conflict", why)


def record_published(
    batch: Batch, id: str, *, pushed: bool, request: int | None = None, url: str | None = None
) -> None:
    """Record that a review's branch now exists, with the number and address of any request on the forge."""
    entry_file = _get_as_desk(batch, id)
    review = entry_file.entry.review
    assert review
    review.published = True
    review.needs_approval = False
    review.pushed = pushed
    review.request = request
    review.url = url
    review.opened = batch.now if request else None
    batch.save(entry_file, "publish", review.branch)


def ask_to_approve_push(batch: Batch, id: str, flags: list[str]) -> None:
    """Keep a review off the remote until the owner approves it. `flags` say why, and come first among its own."""
    entry_file = _get_as_desk(batch, id)
    review = entry_file.entry.review
    assert review
    review.needs_approval = True
    review.flags = list(dict.fromkeys([*flags, *review.flags]))
    batch.save(entry_file, "edit", "its push waits for approval")


def rename_branch(batch: Batch, id: str, branch: str) -> None:
    """Give a review another branch, because someone took the name before it was published."""
    entry_file = _get_as_desk(batch, id)
    assert entry_file.entry.review
    entry_file.entry.review.branch = branch
    entry_file.body.add_result(f"That name was taken, so the work is on the branch {branch}.")
    batch.save(entry_file, "edit", branch)


def record_ci_failure(batch: Batch, id: str, why: str) -> None:
    """Ask the owner about a review that fails the forge's CI, unless another question is open."""
    entry_file = _get_as_desk(batch, id)
    entry = entry_file.entry
    if entry.reason in ("feedback", "unmergeable"):  # Only under `ci` can the owner merge despite the failure.
        why = f"{entry.why.rstrip('.')}. {why}"
    if entry.reason in (None, "feedback", "unmergeable"):
        entry.ask_owner("ci", why)
        batch.save(entry_file, "checks", why)


def record_merge_failure(batch: Batch, id: str, why: str) -> None:
    """Ask the owner about a review whose merge conflicts or fails its tests, unless another question is open."""
    entry_file = _get_as_desk(batch, id)
    if entry_file.entry.reason in (None, "unmergeable") and entry_file.entry.why != why:
        entry_file.entry.ask_owner("unmergeable", why)
        batch.save(entry_file, "unmergeable", why)


def record_ci_recovery(batch: Batch, id: str, why: str) -> None:
    """Withdraw the question about a review whose CI no longer fails."""
    entry_file = _get_as_desk(batch, id)
    if entry_file.entry.reason == "ci":
        entry_file.entry.clear_question()
        revising.ask_about_open_feedback(entry_file.entry)
        batch.save(entry_file, "checks", why)


def drop_deleted_entries(batch: Batch) -> None:
    """Drop the entries whose files were deleted by hand, and ask the owner about all that waits for a dropped entry."""
    batch.actor.require("judge")
    listed = batch.listing().entries
    open_ids = {id for id, row in batch.store.ledger.rows() if row.state not in ("done", "dropped")}
    deleted_ids = {id for id in open_ids if id not in listed and not batch.store.locate(id)}
    for stamp in _last_stamps(batch, deleted_ids):
        entry = Entry(
            id=stamp.id,
            project=stamp.project,
            title=stamp.title,
            cls=stamp.cls,
            kind=stamp.kind,
            state="dropped",
            version=stamp.version,
        )
        entry_file = EntryFile(entry, Body())
        entry_file.body.write("Result", "Its file was deleted by hand.")
        batch.create(entry_file, "adopt", "deleted")
    ask_about_dependents(batch)


def _get_as_desk(batch: Batch, id: str) -> EntryFile:
    """Return an open entry's file. Refuses any actor but the desk."""
    entry_file = batch.get_open(id)
    batch.actor.require("judge")
    return entry_file


def _drop_without_muting(batch: Batch, ids: list[str], why: str) -> None:
    """Drop entries and forget their findings, so that those are filed again if they count again."""
    for id in ids:
        entry_file = _get_as_desk(batch, id)
        entry_file.entry.findings = []
        transitions.close(batch, entry_file, state="dropped", verb="withdraw", why=why)
    ask_about_dependents(batch)


def _last_stamps(batch: Batch, ids: set[str]) -> list[Stamp]:
    """Return what the trace last recorded of each of these entries. It is read no further back than needed."""
    if not ids:
        return []
    stamps: dict[str, Stamp] = {}
    for event in history.newest_first(batch.store.home):
        if isinstance(event, Written) and event.entry.id in ids:
            stamps.setdefault(event.entry.id, event.entry)
            if len(stamps) == len(ids):
                break
    return list(stamps.values())
