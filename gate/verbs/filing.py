"""Filing by a lens: one entry for a class's findings in one file."""

import posixpath
from collections.abc import Callable, Collection
from typing import NamedTuple

from gate.body import Body, Note
from gate.door import Batch
from gate.entry import Entry, Spot
from gate.page import Page, digest
from gate.roles import Refused
from gate.verbs import approving

_RETURNS_ALLOWED = 2


class InPlace(NamedTuple):
    """A repair that no review follows. `seal` is its digest, and `why` is set where it must be approved first."""

    seal: str
    what: str
    why: str | None


class Lead(NamedTuple):
    """A lens's findings in one file. `describe` gives the title and the facts for any of them."""

    project: str
    cls: str
    file: str
    locks: list[str]
    findings: list[Spot]
    describe: Callable[[list[Spot]], tuple[str, str]]
    in_place: Callable[[list[Spot]], InPlace | None] = lambda _: None

    @property
    def key(self) -> str:
        return digest("\0".join((self.project, self.cls, self.file)).encode())


def file(batch: Batch, lead: Lead, allow: Collection[str]) -> Page | None:
    """File what is new, or bring the open entry up to date. Returns a new entry's page."""
    batch.actor.require("file")
    if lead.cls not in allow:
        raise Refused(f"the class {lead.cls} is not in 'allow' for {lead.project}, so no lens may file it")
    known = batch.ids_of(lead.key)
    pages = [page for id in known if (page := batch.readable(id))]
    if any(batch.store.locate(id) and not batch.readable(id) for id in known):
        return None  # An unreadable entry may hold or mute these findings, and the note already names it.
    muted = {spot.subject for page in pages if page.entry.state == "dropped" for spot in page.entry.findings}
    findings = [spot for spot in lead.findings if spot.subject not in muted]
    closed = [page.entry for page in pages if not page.entry.is_open]
    if open_pages := [page for page in pages if page.entry.is_open]:
        # There are two only after `reopen`, and then the later ones keep their own findings.
        first, *others = open_pages
        elsewhere = {spot.subject for page in others for spot in page.entry.findings}
        _refresh(batch, first, lead, [spot for spot in findings if spot.subject not in elsewhere], closed)
        return None
    return _create(batch, lead, findings, closed) if findings else None


def _create(batch: Batch, lead: Lead, findings: list[Spot], closed: list[Entry]) -> Page:
    title, facts = lead.describe(findings)
    entry = Entry(
        id=batch.next_id(),
        project=lead.project,
        title=title,
        cls=lead.cls,
        key=lead.key,
        file=lead.file,
        locks=lead.locks,
        findings=findings,
    )
    earlier = max((_done_before(spot, closed) for spot in findings), key=len)
    if earlier:
        entry.returns = earlier[-1]
    _ask_approval(entry, lead, findings, closed)
    if len(earlier) > _RETURNS_ALLOWED and not entry.needs:
        entry.ask_owner("returning", f"it keeps coming back after it is done, as {', '.join(earlier)}")
    page = Page(entry, Body())
    _write_facts(page, facts)
    batch.create(page, "file")
    return page


def _refresh(batch: Batch, page: Page, lead: Lead, findings: list[Spot], closed: list[Entry]) -> None:
    entry = page.entry
    if entry.state != "pending" or not findings:
        return
    before = (_essence(entry.findings), entry.approval, entry.needs)
    _ask_approval(entry, lead, findings, closed)
    if before == (_essence(findings), entry.approval, entry.needs):
        return
    if digest((old := _description(page)).encode()) != entry.described:
        text = f"The findings have changed. This was the entry, as the owner had edited it:\n\n{old}"
        page.body.add_note(Note(batch.actor.signature, batch.now.isoformat(), text))
    entry.title, facts = lead.describe(findings)
    entry.findings, entry.locks, entry.repair_failed = findings, lead.locks, False
    _write_facts(page, facts)
    batch.save(page, "refresh")


def _ask_approval(entry: Entry, lead: Lead, findings: list[Spot], closed: list[Entry]) -> None:
    """What breaks again after the desk repaired it, someone may be breaking on purpose."""
    repair, tried = lead.in_place(findings), [earlier for earlier in closed if earlier.red_at]
    again = any(_done_before(spot, tried) for spot in findings)
    why = repair and (repair.why or ("it broke again after a repair" if again else None))
    if repair and why:
        approving.require(entry, repair.seal, f"{why.rstrip('.')}. Approving lets the night: {repair.what}")
    else:
        approving.require(entry, None)


def _write_facts(page: Page, facts: str) -> None:
    returned = f"\n\nThis came back after {page.entry.returns} was done." if page.entry.returns else ""
    page.body.write("Facts", facts + returned)
    page.entry.described = digest(_description(page).encode())


def _description(page: Page) -> str:
    """All that new findings replace."""
    locks = ", ".join(map(posixpath.normpath, page.entry.locks)) or "none"
    return f"{page.entry.title.strip()}\nLocks: {locks}\n\n{page.body.read('Facts')}"


def _done_before(spot: Spot, closed: list[Entry]) -> list[str]:
    done = (entry for entry in closed if entry.state == "done")
    return [entry.id for entry in done if any(s.subject == spot.subject and not s.spared for s in entry.findings)]


def _essence(findings: list[Spot]) -> list[tuple[str, str]]:
    """Findings without their lines: text that only moved is the same facts."""
    return sorted((spot.subject, spot.repair or "") for spot in findings)
