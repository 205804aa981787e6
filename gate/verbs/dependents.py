"""What happens to the entries that come after one that is dropped, or opened again. Both read the whole queue."""

from gate.storage.batch import Batch


def ask_about_dependents(batch: Batch) -> None:
    """Ask the owner about each task that comes after a dropped entry. One that the owner holds is left alone."""
    for entry in list(batch.listing().entries.values()):
        if entry.kind != "task" or entry.needs or entry.holder == "owner":
            continue
        dropped = [other for other in entry.after if batch.state_of(other) == "dropped"]
        if dropped:
            entry_file = batch.get(entry.id)
            entry_file.entry.ask_owner("dependency", f"it comes after {', '.join(dropped)}, which was dropped")
            batch.save(entry_file, "escalate", entry_file.entry.why)


def free_dependents(batch: Batch, reopened: set[str]) -> None:
    """Withdraw that question from each entry whose dropped dependencies are now all open again."""
    for entry in list(batch.listing().entries.values()):
        if entry.reason != "dependency" or reopened.isdisjoint(entry.after):
            continue
        if all(batch.state_of(other) != "dropped" for other in entry.after):
            entry_file = batch.get(entry.id)
            entry_file.entry.clear_question()
            batch.save(entry_file, "edit", "what it comes after is open again")
