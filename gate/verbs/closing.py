"""How entries leave the queue or come back to it: the owner's decisions, and what the desk sees on the base."""

from gate.model.body import Body
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile, has_new_contract
from gate.model.events import Stamp, State, Verb, Written
from gate.storage import history
from gate.storage.batch import Batch
from gate.verbs.writing import note


def retry(batch: Batch, id: str, text: str | None = None, if_version: int | None = None) -> EntryFile:
    """Start the count again. On a review it asks for the work to be redone, on a new branch."""
    entry_file = _decided(batch, id, if_version)
    entry = entry_file.entry
    if text:
        note(batch, id, text)
    entry.after = [other for other in entry.after if batch.state_of(other) != "dropped"]
    entry.misses = 0
    entry.repair_failed = bool(entry.review and entry.review.repaired)
    _back_to_pending(entry)
    entry.settle()
    entry_file.body.add_retry(batch.night, batch.actor.signature)
    batch.save(entry_file, "retry")
    return entry_file


def drop(batch: Batch, id: str, text: str | None = None, if_version: int | None = None) -> EntryFile:
    """The caller ends its drops with `ask_about_dependents`, which reads the whole queue."""
    entry_file = _decided(batch, id, if_version)
    _close(batch, entry_file, "dropped", "drop", text or f"Dropped by {_decider(batch)}.")
    return entry_file


def done(batch: Batch, id: str, text: str | None = None, if_version: int | None = None) -> EntryFile:
    entry_file = _decided(batch, id, if_version)
    _close(batch, entry_file, "done", "done", text or f"Done, by the word of {_decider(batch)}.")
    return entry_file


def merged(batch: Batch, id: str, how: str, if_version: int | None = None) -> EntryFile:
    """The desk's to say when it reconciles, and the owner's after `decide merge`."""
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("decide" if batch.actor.role == "owner" else "judge")
    _close(batch, entry_file, "done", "merged", how)
    return entry_file


def gone(batch: Batch, id: str, commit: str) -> None:
    _close(batch, _judged(batch, id), "done", "gone", f"Its findings are gone from the base at {commit[:10]}.")


def abandoned(batch: Batch, id: str, why: str) -> None:
    """What was turned down is the work. An entry whose contract has changed since has had none yet."""
    entry_file = _judged(batch, id)
    if has_new_contract(entry_file.entry):
        conflicted(batch, id, "Its verify or its project has changed, so the work is to be done again.")
        return
    _close(batch, entry_file, "dropped", "drop", why)
    ask_about_dependents(batch)


def withdrawn(batch: Batch, id: str, why: str) -> None:
    _withdraw(batch, [id], why)


def removed(batch: Batch, project: str) -> int:
    """Withdraw all that is open in a project, and count it."""
    ids = [id for id, entry in batch.listing().entries.items() if entry.project == project]
    _withdraw(batch, ids, "Its project was taken off the desk.")
    return len(ids)


def conflicted(batch: Batch, id: str, why: str) -> None:
    entry_file = _judged(batch, id)
    _back_to_pending(entry_file.entry)
    entry_file.body.add_result(why)
    batch.save(entry_file, "conflict", why)


def published(batch: Batch, id: str, *, pushed: bool, request: int | None = None, url: str | None = None) -> None:
    entry_file = _judged(batch, id)
    review = entry_file.entry.review
    assert review
    review.published, review.pushed, review.request, review.url = True, pushed, request, url
    review.opened = batch.now if request else None
    batch.save(entry_file, "publish", review.branch)


def renamed(batch: Batch, id: str, branch: str) -> None:
    """Someone took the name of a review's branch before it was published."""
    entry_file = _judged(batch, id)
    assert entry_file.entry.review
    entry_file.entry.review.branch = branch
    entry_file.body.add_result(f"That name was taken, so the work is on the branch {branch}.")
    batch.save(entry_file, "edit", branch)


def ci_failed(batch: Batch, id: str, why: str) -> None:
    entry_file = _judged(batch, id)
    if not entry_file.entry.needs:
        entry_file.entry.ask_owner("ci", why)
        batch.save(entry_file, "checks", why)


def ci_recovered(batch: Batch, id: str, why: str) -> None:
    entry_file = _judged(batch, id)
    if entry_file.entry.reason == "ci":
        entry_file.entry.settle()
        batch.save(entry_file, "checks", why)


def sweep(batch: Batch) -> None:
    """Notice entries whose files were deleted, and put to the owner whatever waits for a dropped one."""
    batch.actor.require("judge")
    listed = batch.listing().entries
    lines = batch.store.ledger.lines()
    missing = {id for id, line in lines if line.state not in ("done", "dropped") and id not in listed}
    for stamp in _last_stamps(batch, {id for id in missing if not batch.store.locate(id)}):
        entry = Entry(id=stamp.id, project=stamp.project, title=stamp.title, cls=stamp.cls, kind=stamp.kind)
        entry.state, entry.version = "dropped", stamp.version
        entry_file = EntryFile(entry, Body())
        entry_file.body.write("Result", "Its file was deleted by hand.")
        batch.create(entry_file, "adopt", "deleted")
    ask_about_dependents(batch)


def ask_about_dependents(batch: Batch) -> None:
    """What the owner holds is left alone until they release it."""
    for entry in list(batch.listing().entries.values()):
        if entry.kind == "task" and not entry.needs and entry.holder != "owner":
            dropped = [other for other in entry.after if batch.state_of(other) == "dropped"]
            if dropped:
                entry_file = batch.get(entry.id)
                entry_file.entry.ask_owner("dependency", f"it comes after {', '.join(dropped)}, which was dropped")
                batch.save(entry_file, "escalate", entry_file.entry.why)


def free_dependents(batch: Batch, reopened: set[str]) -> None:
    for entry in list(batch.listing().entries.values()):
        waited = entry.reason == "dependency" and reopened.intersection(entry.after)
        if waited and all(batch.state_of(other) != "dropped" for other in entry.after):
            entry_file = batch.get(entry.id)
            entry_file.entry.settle()
            batch.save(entry_file, "edit", "what it comes after is open again")


def _decided(batch: Batch, id: str, if_version: int | None) -> EntryFile:
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("decide")
    return entry_file


def _decider(batch: Batch) -> str:
    return f"the rule {batch.actor.name}" if batch.actor.role == "rule" else "the owner"


def _judged(batch: Batch, id: str) -> EntryFile:
    entry_file = batch.get_open(id)
    batch.actor.require("judge")
    return entry_file


def _close(batch: Batch, entry_file: EntryFile, state: State, verb: Verb, why: str) -> None:
    entry_file.entry.state, entry_file.entry.lease, entry_file.entry.snoozed = state, None, None
    entry_file.entry.settle()
    entry_file.body.add_result(why)
    batch.save(entry_file, verb, why)


def _withdraw(batch: Batch, ids: list[str], why: str) -> None:
    """Dropped without muting, so that the findings are filed again if they count again."""
    for id in ids:
        entry_file = _judged(batch, id)
        entry_file.entry.findings = []
        _close(batch, entry_file, "dropped", "withdraw", why)
    ask_about_dependents(batch)


def _back_to_pending(entry: Entry) -> None:
    entry.state, entry.review = "pending", None
    if entry.reason == "ci":
        entry.settle()
    for finding in entry.findings:
        finding.spared = False


def _last_stamps(batch: Batch, ids: set[str]) -> list[Stamp]:
    stamps = []
    for event in history.newest_first(batch.store.home) if ids else ():
        if isinstance(event, Written) and event.entry.id in ids:
            ids.remove(event.entry.id)
            stamps.append(event.entry)
            if not ids:
                break
    return stamps
