"""Work that waits for the owner's word. An approval names what it covers, and is void once that changes."""

from gate.door import Batch
from gate.entry import Entry
from gate.page import Page
from gate.roles import Refused


def require(entry: Entry, what: str | None, why: str = "") -> None:
    """`what` is a digest of the work that needs approval, or None where it needs none."""
    entry.approval = what
    if entry.approved != what:
        entry.approved = None
    if what and not entry.approved:
        entry.ask_owner("approval", why)
    elif entry.reason == "approval":
        entry.settle()


def approve(batch: Batch, id: str, text: str | None = None, if_version: int | None = None) -> Page:
    page = batch.open_page(id, if_version)
    batch.actor.require("decide")
    entry = page.entry
    if entry.reason != "approval":
        raise Refused(f"{id} is not waiting for an approval")
    detail = text or entry.why
    entry.approved = entry.approval
    entry.settle()
    batch.save(page, "approve", detail)
    return page
