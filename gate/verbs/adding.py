"""Filing entries by hand: `add`, and the rules that an entry's terms must meet."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from fleet import files
from fleet.errors import BadInput, suggest
from gate.model.body import Body
from gate.model.entry import PRIORITY_LIMIT, Entry, RepeatRuns, Terms
from gate.model.entry_file import EntryFile
from gate.model.ids import ID_RULE, is_id
from gate.model.roles import Refused
from gate.model.wording import is_blank, name_first, title_from
from gate.policy import plan
from gate.storage.batch import Batch
from gate.verbs import finding_tasks
from gate.verbs.filing import FindingGroup
from gate.verbs.repeats import Repeats

MAX_BATCH = 100_000
MAX_TITLE = 1000
MAX_TEXT = 100_000
NO_FINDINGS_FOR_CHILDREN = "a child cannot add a finding, since it gets no scan: name it in an `add --proposal`"
_TERMS_OF_A_FINDING = {
    "finding", "project", "id", "title", "facts", "after", "lock", "locks", "protect", "priority", "estimate",
    "no_retry", "retry_safe", "weak_verify",
}  # fmt: skip


class Draft(Terms, kw_only=True, forbid_unknown_fields=True):
    """An entry that is yet to be added, as `add --from` reads it."""

    project: str = ""
    title: str = ""  # only a `finding` or a `run` may leave it out
    finding: str | None = None  # CLASS or CLASS:FILE, of findings that are only reported
    id: str | None = None
    facts: str = ""
    weak_verify: bool = False  # accept a `verify` that looks too weak to prove work
    # A file of drafts may also spell four fields as the flags of `add` do.
    lock: list[str] = []  # added to `locks`
    no_retry: bool = False  # means `retry_safe: false`
    proposal: bool = False  # means `kind: proposal`
    repeat: RepeatRuns | None = None  # means `repeat_runs`


def add(
    batch: Batch,
    drafts: list[Draft],
    projects: Collection[str],
    places: Sequence[str] = (),
    *,
    without_check: Collection[str] = (),
    findings: Mapping[int, list[FindingGroup]] | None = None,
) -> list[EntryFile]:
    """Add all drafts or none. They may depend on one another, in any order.

    A draft with no id that repeats an open entry adds nothing, and that entry is returned in its place.

    `places` says where in a file each draft stands, for the error messages. `without_check` names the projects that
    have no `check`. `findings` has what each `finding` names, by its draft's number from 1.
    """
    batch.actor.require("add")
    if len(drafts) > MAX_BATCH:
        raise Refused(f"{len(drafts):,} entries are more than the limit of {MAX_BATCH:,} in one batch")
    chosen_ids = {draft.id for draft in drafts if draft.id}
    repeats = Repeats(batch)
    entry_files = []
    for number, draft in enumerate(drafts, 1):
        try:
            if draft.finding is not None:
                entry_files += _add_findings(batch, draft, (findings or {}).get(number), chosen_ids)
                continue
            entry_file = _build_entry_file(draft, _id_for(batch, draft, chosen_ids))
            check_terms(entry_file.entry, _projects_to_name(batch, draft, projects), weak_verify=draft.weak_verify)
            check_new_test_can_run(entry_file.entry, without_check)
            if entry_file.entry.command and (batch.actor.role == "child" or batch.actor.remote):
                entry_file.entry.unvouched = True
            entry_file.entry.filed_outside = not batch.actor.owns(draft.project)
            earlier = None if draft.id else repeats.find(entry_file)
            if not earlier:
                batch.create(entry_file, "add")
        except (BadInput, Refused) as error:
            if len(drafts) > 1:
                error.args = (f"entry {number} of {len(drafts)}: {error}; none was added",)
            if places:
                error.args = (f"{places[number - 1]}: {error}",)
            raise
        entry_files.append(earlier or entry_file)
    check_after(batch, [entry_file.entry for entry_file in entry_files if entry_file.entry.id in batch.writes.changes])
    return entry_files


def _add_findings(batch: Batch, draft: Draft, groups: list[FindingGroup] | None, ids: set[str]) -> list[EntryFile]:
    """Add an entry for each file's findings that have none. Refuses if all have. `ids` are those that drafts chose."""
    if not groups:
        raise Refused(NO_FINDINGS_FOR_CHILDREN)
    _refuse_terms_of_lens(draft)
    if draft.id and len(groups) > 1:
        raise BadInput(f"{draft.finding} is in {len(groups)} files, and an id names one entry: give CLASS:FILE")
    entry_files = []
    refusals = []
    for group in groups:
        widened = finding_tasks.widen_open_entry(batch, group)
        refusal = finding_tasks.why_not_wanted(batch, group)
        if widened:
            entry_files.append(widened)
        elif refusal:
            refusals.append(refusal)
        else:
            entry_file = _build_entry_file(draft, _id_for(batch, draft, ids))
            finding_tasks.fill(batch, entry_file, group)
            check_terms(entry_file.entry, [group.project], weak_verify=False)
            batch.create(entry_file, "add")
            entry_files.append(entry_file)
    if not entry_files:
        raise Refused(name_first(refusals), news=False)
    return entry_files


def _refuse_terms_of_lens(draft: Draft) -> None:
    """Raise if the draft of a finding sets a term that its lens decides."""
    plain = Draft()
    for field in msgspec.structs.fields(Draft):
        if field.name not in _TERMS_OF_A_FINDING and getattr(draft, field.name) != getattr(plain, field.name):
            flag = field.encode_name.replace("_", "-")
            raise BadInput(f"a finding is a task whose lens is its contract and its class, so it takes no --{flag}")


def check_terms(entry: Entry, projects: Collection[str], *, weak_verify: bool) -> None:
    """Normalize the entry, and raise unless its project, title, priority and command are acceptable."""
    _refuse_blank_terms(entry)
    check_priority(entry.priority)
    try:
        entry.normalize()
    except ValueError as error:
        raise BadInput(str(error)) from None
    name = repr(entry.title[:80])
    if not entry.project:
        raise BadInput(f"no project is chosen for {name}")
    if entry.project not in projects:
        raise BadInput(f"no project is called {entry.project!r}; {suggest(entry.project, list(projects))}")
    if len(entry.title) > MAX_TITLE:
        raise Refused(f"the title {name}... is longer than the limit of {MAX_TITLE:,} characters")
    if entry.lacks_contract and entry.reason != "contract":
        raise BadInput(f"nothing would prove {name} done").with_hint(
            "It needs --verify, a command that proves it; or --new-test, if the work is to bring its own test; "
            "or --unverified, if no test can show it. An idea with none of these is a --proposal"
        )
    if entry.command and len(entry.command) > MAX_TEXT:
        raise Refused(f"the command of {name} is longer than the limit of {MAX_TEXT:,} characters")
    if entry.command and "\0" in entry.command:
        raise BadInput(f"the command of {name} holds a NUL character")
    if entry.verify and not weak_verify:
        from gate.policy.weak_verify import weakness  # loads a shell parser, which most verbs do not need

        why = weakness(entry.verify)
        if why:
            refusal = Refused(f"the command of {name} is too weak to prove work: {why}. Give one that runs a test")
            raise refusal.with_hint("To use it even so, pass --weak-verify")


def check_priority(priority: int) -> None:
    if abs(priority) > PRIORITY_LIMIT:
        raise BadInput(f"the priority must be a whole number from {-PRIORITY_LIMIT:,} to {PRIORITY_LIMIT:,}")


def _refuse_blank_terms(entry: Entry) -> None:
    """Raise if the title or a command holds nothing that can be seen. An empty `verify` stands for none."""
    if entry.command and is_blank(entry.command):
        raise BadInput("the command is empty: it holds only spaces or other blank characters")
    if is_blank(entry.title):
        raise BadInput("the title is empty")


def check_new_test_can_run(entry: Entry, without_check: Collection[str]) -> None:
    """Raise if a `new-test` has no command to run its test: neither a `verify`, nor its project's `check`."""
    if entry.new_test and not entry.verify and entry.project in without_check:
        cure = f"Give the command that runs its tests, or give {entry.project} a check in the config"
        error = BadInput(f"{entry.project} has no check, so nothing would run a new test. {cure}")
        raise error.with_hint("With --new-test, that command is --verify")


def check_after(batch: Batch, entries: Iterable[Entry]) -> None:
    """Refuse if one of these entries comes after a missing or a dropped entry, or is part of a cycle."""
    to_visit = [entry for entry in entries if entry.after]
    for entry in to_visit:
        for other in entry.after:
            is_known = batch.actor.sees_all or other in batch.writes.changes or batch.find_own(other)
            state = batch.state_of(other) if is_known else None
            if state in (None, "dropped"):
                problem = "was dropped" if state else "is missing from the queue"
                raise Refused(f"{entry.title[:80]!r} cannot come after {other}, which {problem}")
    after: dict[str, list[str]] = {}
    while to_visit:
        entry = to_visit.pop()
        if entry.id not in after and entry.is_open:
            after[entry.id] = entry.after
            to_visit += [entry_file.entry for entry_file in batch.all_readable(entry.after)]
    cycle = plan.find_cycle(after)
    if cycle:
        raise Refused(f"that would make a cycle: {cycle}")


def check_text(text: str, what: str) -> None:
    """Raise if the text is empty, too long or not valid Unicode. `what` names it in the message."""
    if is_blank(text):
        raise BadInput(f"the {what} is empty")
    check_utf8(text)
    if len(text) > MAX_TEXT:
        raise Refused(f"the {what} is longer than the limit of {MAX_TEXT:,} characters")


def check_utf8(text: str) -> None:
    with files.utf8_only():
        text.encode()


def _projects_to_name(batch: Batch, draft: Draft, projects: Collection[str]) -> Collection[str]:
    """Return the projects that an error about a draft may name: the draft's, and those that the actor sees."""
    if batch.actor.sees_all:
        return projects
    return [name for name in projects if name == draft.project or batch.actor.owns(name)]


def _id_for(batch: Batch, draft: Draft, chosen_ids: set[str]) -> str:
    """Return the draft's own id if that is free, or a generated one that no other draft has chosen."""
    if draft.id is None:
        return batch.next_id(chosen_ids)
    if not is_id(draft.id):
        raise BadInput(f"{draft.id!r} is not {ID_RULE}")
    if batch.is_taken(draft.id):
        raise Refused(f"the id {draft.id} is taken, and ids are never reused")
    return draft.id


def _build_entry_file(draft: Draft, id: str) -> EntryFile:
    values = msgspec.structs.asdict(draft)
    entry = Entry(id=id, **{name: values[name] for name in Terms.__struct_fields__})
    if draft.run is not None and not draft.title:
        entry.title = title_from(f"Run {draft.run.strip()}")
    entry.locks = [*draft.locks, *draft.lock]
    entry.retry_safe = draft.retry_safe and not draft.no_retry
    entry.kind = "proposal" if draft.proposal else draft.kind
    entry.repeat_runs = draft.repeat or draft.repeat_runs
    body = Body()
    if draft.facts:
        check_utf8(draft.facts)
        body.write("Facts", draft.facts)
    return EntryFile(entry, body)
