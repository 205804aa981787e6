"""What a holder or the owner says about an entry: `note`, `propose` and `escalate`."""

from gate.model.body import NoteItem
from gate.model.entry_file import EntryFile, digest
from gate.model.events import Try
from gate.model.roles import Refused
from gate.storage.batch import Batch
from gate.verbs import approving
from gate.verbs.adding import check_text
from gate.verbs.tries import end_try

_MAX_REASON = 2000


def note(batch: Batch, id: str, text: str, if_version: int | None = None) -> EntryFile:
    """Add a signed note to an entry, open or closed."""
    entry_file = _get_writable(batch, "note", id, if_version)
    check_text(text, "note")
    entry_file.body.add_note(NoteItem(batch.actor.signature, batch.now.isoformat(), text))
    batch.save(entry_file, "note", _one_line(text))
    return entry_file


def propose(batch: Batch, id: str, text: str, if_version: int | None = None, *, approval: bool = False) -> EntryFile:
    """Replace the entry's Proposal.

    With `approval` it goes to the owner's sitting. So does any change to a proposal that once went there.
    """
    entry_file = _get_writable(batch, "propose", id, if_version)
    check_text(text, "proposal")
    if not entry_file.entry.is_open:
        raise Refused(f"{id} is already {entry_file.entry.state}")
    entry_file.body.write("Proposal", text)
    entry_file.entry.proposed_on = digest(entry_file.body.facts.encode())
    if approval or approving.has_asked_about_plan(entry_file.entry):
        approving.require_for_plan(entry_file, f"{batch.actor.signature} proposes: {_one_line(text, _MAX_REASON)}")
    batch.save(entry_file, "propose", _one_line(text))
    return entry_file


def escalate(batch: Batch, id: str, reason: str, if_version: int | None = None) -> EntryFile:
    """Put a question about the entry to the owner.

    A worker's escalation ends its lease. A child's leaves that to the desk, so that the child's later writes stand.
    """
    entry = batch.get_open(id).entry
    if entry.kind == "proposal":
        raise Refused(f"{entry.title[:60]!r} is a proposal, and a proposal is never escalated")
    entry_file = _get_writable(batch, "escalate", id, if_version)
    check_text(reason, "reason")
    why = _one_line(reason, _MAX_REASON)
    if len(reason) > _MAX_REASON:
        entry_file.body.add_note(NoteItem(batch.actor.signature, batch.now.isoformat(), reason))
    if batch.actor.role == "worker" and batch.actor.holds(entry):
        attempt = Try(night=batch.night, worker=batch.actor.name, outcome="escalated", detail=why)
        end_try(batch, entry_file, attempt, "try")
    else:
        entry.ask_owner("escalated", why)
        batch.save(entry_file, "escalate", why)
    return entry_file


def _get_writable(batch: Batch, verb: str, id: str, if_version: int | None) -> EntryFile:
    """Return an entry's file, or refuse if the actor may not write on it.

    The owner and rules may write on any entry. Others need its lease, except that a child may write on what it filed.
    In another project that ends with the owner's approval, since the words would reach that project's children unseen.
    """
    entry_file = batch.get(id, if_version)
    actor = batch.actor
    actor.require(verb)
    entry = entry_file.entry
    is_within_reach = actor.owns(entry.project) or entry.filed_outside
    filed_it = actor.role == "child" and entry.by == str(actor) and not entry.lease and is_within_reach
    if actor.role not in ("owner", "rule") and not filed_it:
        actor.require_lease(entry)
    return entry_file


def _one_line(text: str, limit: int = 200) -> str:
    """Return the text on one line, cut to `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 3]}..."
