"""Filing entries by hand: `add`, and the rules that an entry's terms must meet."""

from collections.abc import Collection, Iterable, Sequence

import msgspec

from fleet import files
from fleet.errors import BadInput, suggest
from gate.model.body import Body
from gate.model.entry import ID_RULE, Entry, Terms, is_id
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused
from gate.policy import plan
from gate.storage.batch import Batch

MAX_BATCH = 100_000
MAX_TITLE = 1000
MAX_TEXT = 100_000


class Draft(Terms, kw_only=True, forbid_unknown_fields=True):
    """An entry that is yet to be added. `lock`, `no_retry` and `proposal` are the flags' spellings of fields."""

    project: str = ""
    id: str | None = None
    facts: str = ""
    weak_verify: bool = False
    lock: list[str] = []
    no_retry: bool = False
    proposal: bool = False


def add(batch: Batch, drafts: list[Draft], projects: Collection[str], places: Sequence[str] = ()) -> list[EntryFile]:
    """Drafts may come after one another in any order. `places` says where in a file each one stands."""
    batch.actor.require("add")
    if len(drafts) > MAX_BATCH:
        raise Refused(f"{len(drafts):,} entries are more than the limit of {MAX_BATCH:,} in one batch")
    given = {draft.id for draft in drafts if draft.id}
    entry_files = []
    for number, draft in enumerate(drafts, 1):
        try:
            entry_file = _entry_file(draft, _id(batch, draft, given))
            check_terms(entry_file.entry, projects, weak_verify=draft.weak_verify)
            entry_file.entry.unvouched = bool(entry_file.entry.verify) and (
                batch.actor.role == "child" or batch.actor.remote
            )
            batch.create(entry_file, "add")
        except (BadInput, Refused) as error:
            if len(drafts) > 1:
                error.args = (f"entry {number} of {len(drafts)}: {error}; none was added",)
            if places:
                error.args = (f"{places[number - 1]}: {error}",)
            raise
        entry_files.append(entry_file)
    check_after(batch, [entry_file.entry for entry_file in entry_files])
    return entry_files


def check_terms(entry: Entry, projects: Collection[str], *, weak_verify: bool) -> None:
    try:
        entry.tidy()
    except ValueError as error:
        raise BadInput(str(error)) from None
    name = repr(entry.title[:80])
    if entry.project not in projects:
        raise BadInput(f"no project is called {entry.project!r}; {suggest(entry.project, list(projects))}")
    if len(entry.title) > MAX_TITLE:
        raise Refused(f"the title {name}... is longer than the limit of {MAX_TITLE:,} characters")
    if entry.lacks_contract and entry.reason != "contract":
        raise BadInput(f"{name} needs --verify, a command that proves it done; an idea without one is a --proposal")
    if entry.verify and len(entry.verify) > MAX_TEXT:
        raise Refused(f"the verify of {name} is longer than the limit of {MAX_TEXT:,} characters")
    if entry.verify and "\0" in entry.verify:
        raise BadInput(f"the verify of {name} holds a NUL character")
    if entry.verify and not weak_verify:
        from gate.policy.weak_verify import weakness

        if why := weakness(entry.verify):
            raise Refused(f"the verify of {name} is too weak to prove work: {why}. Run a test, or pass --weak-verify")


def check_after(batch: Batch, entries: Iterable[Entry]) -> None:
    after: dict[str, list[str]] = {}
    unseen = [entry for entry in entries if entry.after]
    for entry in unseen:
        for other in entry.after:
            if (state := batch.state_of(other)) in (None, "dropped"):
                problem = "was dropped" if state else "is missing from the queue"
                raise Refused(f"{entry.title[:80]!r} cannot come after {other}, which {problem}")
    while unseen:
        entry = unseen.pop()
        if entry.id not in after and entry.is_open:
            after[entry.id] = entry.after
            unseen += [entry_file.entry for other in entry.after if (entry_file := batch.readable(other))]
    if after and (loop := plan.cycle(after)):
        raise Refused(f"that would make a cycle: {loop}")


def check_text(text: str, what: str) -> None:
    if not text.strip():
        raise BadInput(f"the {what} is empty")
    check_utf8(text)
    if len(text) > MAX_TEXT:
        raise Refused(f"the {what} is longer than the limit of {MAX_TEXT:,} characters")


def check_utf8(text: str) -> None:
    with files.utf8_only():
        text.encode()


def _id(batch: Batch, draft: Draft, given: set[str]) -> str:
    if draft.id is None:
        return batch.next_id(given)
    if not is_id(draft.id):
        raise BadInput(f"{draft.id!r} is not {ID_RULE}")
    if batch.is_taken(draft.id):
        raise Refused(f"the id {draft.id} is taken, and ids are never reused")
    return draft.id


def _entry_file(draft: Draft, id: str) -> EntryFile:
    values = msgspec.structs.asdict(draft)
    entry = Entry(id=id, **{name: values[name] for name in Terms.__struct_fields__})
    entry.locks = [*draft.locks, *draft.lock]
    entry.retry_safe = draft.retry_safe and not draft.no_retry
    entry.kind = "proposal" if draft.proposal else draft.kind
    body = Body()
    if draft.facts:
        check_utf8(draft.facts)
        body.write("Facts", draft.facts)
    return EntryFile(entry, body)
