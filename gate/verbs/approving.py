"""Work that waits for the owner's approval: a repair in their clone, or a worker's plan, `verify` or task.

An approval names what it covers by a digest, and is void once that changes. An entry asks for one approval at a time.
"""

from gate.model.entry import PLAN_PREFIX, ApprovalKind, Entry
from gate.model.entry_file import EntryFile, digest
from gate.storage.batch import Batch


def approve(batch: Batch, id: str, text: str | None = None, if_version: int | None = None) -> EntryFile:
    """Grant the approval that the entry asks for."""
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("decide")
    entry = entry_file.entry
    detail = text or entry.why
    entry.approved = entry.approval
    if entry.filed_outside or entry.approval == _verify_digest(entry):  # Both questions show the command.
        entry.unvouched = False
    entry.filed_outside = False
    entry.clear_question()
    batch.save(entry_file, "approve", detail)
    return entry_file


def require_for_repair(entry: Entry, steps_digest: str, why: str) -> None:
    """Ask the owner to approve a repair that changes their clone."""
    _ask(entry, "repair", steps_digest, why)


def withdraw_for_repair(entry: Entry) -> None:
    """Forget the approval of a repair that no longer needs one. A question about a plan stays."""
    if entry.approval_kind == "plan":
        return
    entry.approval = None
    entry.approved = None
    if entry.reason == "approval":
        entry.clear_question()


def set_plan_aside(entry: Entry, *, void: bool) -> None:
    """Move a plan that no longer waits out of `approval`. With `void`, as when the facts change, its approval ends."""
    if entry.approval_kind == "plan" and entry.reason != "approval":
        entry.approved_plan = entry.approved or PLAN_PREFIX
        entry.approval = None
        entry.approved = None
    if void and entry.approved_plan:
        entry.approved_plan = PLAN_PREFIX  # It matches no plan, and still shows that one was asked about.


def require_for_plan(entry_file: EntryFile, why: str) -> None:
    """Ask the owner to approve the entry's proposal, as it stands for today's facts."""
    entry = entry_file.entry
    plan_digest = PLAN_PREFIX + digest(f"{entry.proposed_on} {entry_file.body.read('Proposal')}".encode())
    if entry.approval_kind == "plan" or plan_digest != entry.approved_plan:
        _ask(entry, "plan", plan_digest, why)


def has_asked_about_plan(entry: Entry) -> bool:
    """Whether a plan of this entry ever went to the owner, so that every change to it must go there too."""
    return entry.approval_kind == "plan" or entry.approved_plan is not None


def require_for_verify(batch: Batch, id: str) -> None:
    """Ask the owner to approve a `verify` that a child or a remote worker wrote, where no sandbox can run it."""
    entry_file = batch.get_open(id)
    batch.actor.require("judge")
    entry = entry_file.entry
    before = (entry.approval, entry.reason)
    author = entry.by.partition(":")[2]
    what = "command" if entry.run else "verify"
    _ask(entry, "verify", _verify_digest(entry), f"{author} wrote its {what}, which would run as you: {entry.command}")
    if (entry.approval, entry.reason) != before:
        batch.save(entry_file, "escalate", entry.why)


def _ask(entry: Entry, kind: ApprovalKind, covered: str, why: str) -> None:
    """Put the question, unless the owner has approved just this.

    A question about a plan is asked only once, so no other may replace it. The other kinds can wait their turn, since
    the desk acts on neither a `verify` nor a repair until it has asked again.
    """
    if entry.approval_kind == "plan" and kind != "plan":
        if entry.reason == "approval":
            return
        set_plan_aside(entry, void=False)
    entry.approval = covered
    if entry.approved != covered:
        entry.approved = None
        entry.ask_owner("approval", why)
    elif entry.reason == "approval":
        entry.clear_question()


def _verify_digest(entry: Entry) -> str:
    return digest(f"verify {entry.command}".encode())
