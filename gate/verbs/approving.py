"""Work that waits for the owner's word. An approval names what it covers, and is void once that changes."""

from gate.model.entry import Entry
from gate.model.entry_file import EntryFile, digest
from gate.model.roles import Refused
from gate.storage.batch import Batch


def require(entry: Entry, what: str | None, why: str = "") -> None:
    """`what` is a digest of the work that needs approval, or None where it needs none."""
    entry.approval = what
    if entry.approved != what:
        entry.approved = None
    if what and not entry.approved:
        entry.ask_owner("approval", why)
    elif entry.reason == "approval":
        entry.settle()


def approve(batch: Batch, id: str, text: str | None = None, if_version: int | None = None) -> EntryFile:
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("decide")
    entry = entry_file.entry
    if entry.reason != "approval":
        raise Refused(f"{id} is not waiting for an approval")
    detail = text or entry.why
    entry.approved = entry.approval
    entry.unvouched &= entry.approval != _seal_of_verify(entry)
    entry.settle()
    batch.save(entry_file, "approve", detail)
    return entry_file


def require_for_verify(batch: Batch, id: str) -> None:
    """A child or a remote worker wrote this entry's `verify`, and there is no sandbox to run it in."""
    entry_file = batch.get_open(id)
    batch.actor.require("judge")
    entry = entry_file.entry
    if entry.approval != _seal_of_verify(entry) or not entry.needs:
        author = entry.by.partition(":")[2]
        require(entry, _seal_of_verify(entry), f"{author} wrote its verify, which would run as you: {entry.verify}")
        batch.save(entry_file, "escalate", entry.why)


def _seal_of_verify(entry: Entry) -> str:
    return digest(f"verify {entry.verify}".encode())
