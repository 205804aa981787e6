"""What a holder or the owner says about an entry: `note`, `propose` and `escalate`."""

from gate.body import Note
from gate.door import Batch
from gate.events import Try
from gate.page import Page, digest
from gate.roles import Refused
from gate.verbs import approving
from gate.verbs.adding import check_text
from gate.verbs.tries import end_try

_MAX_REASON = 2000
_PROPOSAL = "proposal-"


def note(batch: Batch, id: str, text: str, if_version: int | None = None) -> Page:
    page = _permitted(batch, "note", id, if_version)
    check_text(text, "note")
    page.body.add_note(Note(batch.actor.signature, batch.now.isoformat(), text))
    batch.save(page, "note", _gist(text))
    return page


def propose(batch: Batch, id: str, text: str, if_version: int | None = None, *, approval: bool = False) -> Page:
    """With `approval` it goes to the owner's sitting. So does any change to a proposal that once went there."""
    page = _permitted(batch, "propose", id, if_version)
    check_text(text, "proposal")
    if not page.entry.is_open:
        raise Refused(f"{id} is already {page.entry.state}")
    page.body.write("Proposal", text)
    page.entry.proposed_on = digest(page.body.facts.encode())
    if approval or (page.entry.approval or "").startswith(_PROPOSAL):
        what = _PROPOSAL + digest(f"{page.entry.proposed_on} {page.body.read('Proposal')}".encode())
        approving.require(page.entry, what, f"{batch.actor.signature} proposes: {_gist(text, _MAX_REASON)}")
    batch.save(page, "propose", _gist(text))
    return page


def escalate(batch: Batch, id: str, reason: str, if_version: int | None = None) -> Page:
    """A worker's escalation ends its lease. A child's leaves that to the desk, so that its later writes stand."""
    entry = batch.open_page(id).entry
    if entry.kind == "proposal":
        raise Refused(f"{entry.title[:60]!r} is a proposal, and a proposal is never escalated")
    page = _permitted(batch, "escalate", id, if_version)
    check_text(reason, "reason")
    why = _gist(reason, _MAX_REASON)
    if len(reason) > _MAX_REASON:
        page.body.add_note(Note(batch.actor.signature, batch.now.isoformat(), reason))
    if batch.actor.role == "worker" and batch.actor.holds(entry):
        end_try(batch, page, Try(night=batch.night, worker=batch.actor.name, outcome="escalated", detail=why), "try")
    else:
        entry.ask_owner("escalated", why)
        batch.save(page, "escalate", why)
    return page


def _permitted(batch: Batch, verb: str, id: str, if_version: int | None) -> Page:
    """The owner may write on any entry. Others need its lease, except that a child may write on what it filed."""
    page, actor = batch.page(id, if_version), batch.actor
    actor.require(verb)
    filed_it = actor.role == "child" and page.entry.by == str(actor) and not page.entry.lease
    if actor.role not in ("owner", "rule") and not filed_it:
        actor.require_lease(page.entry)
    return page


def _gist(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 3]}..."
