"""The owner changes an entry: `edit`, `rank` and `reopen`."""

from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec

from fleet.errors import BadInput
from gate.model.entry import Entry, Terms
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused
from gate.storage.batch import Batch
from gate.verbs import transitions
from gate.verbs.adding import check_after, check_new_test_can_run, check_priority, check_terms, check_utf8
from gate.verbs.dependents import free_dependents

_SET_BY_LENS = {"verify", "cls", "project", "check_only", "new_test", "repeat_runs", "unverified"}
# What choosing a contract takes away from the one that the entry had.
_REPLACED_BY: dict[str, dict[str, Any]] = {
    "unverified": {"verify": None, "new_test": False, "repeat_runs": None},
    "new_test": {"unverified": False, "repeat_runs": None},
    "repeat_runs": {"unverified": False, "new_test": False},
    "verify": {"unverified": False},
}


class Revision(NamedTuple):
    """New values for some of an entry's terms, by their names in `Terms`, and new prose.

    `without_check` names the projects that have no `check`, as far as the change calls for knowing them.
    """

    terms: dict[str, Any]
    facts: str | None = None
    result: str | None = None
    weak_verify: bool = False
    without_check: Collection[str] = ()


def edit(
    batch: Batch, id: str, revision: Revision, projects: Collection[str], if_version: int | None = None
) -> EntryFile:
    """Change an entry's terms or prose. The entry may be closed."""
    entry_file = batch.get(id, if_version)
    batch.actor.require("edit")
    _revise(batch, entry_file, revision, projects)
    prose = [name for name in ("facts", "result") if getattr(revision, name) is not None]
    batch.save(entry_file, "edit", ", ".join([*revision.terms, *prose]))
    return entry_file


def rank(
    batch: Batch, id: str, revision: Revision, projects: Collection[str], if_version: int | None = None
) -> EntryFile:
    """Apply a revision that sets the priority. A proposal thereby becomes a task."""
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("rank")
    _revise(batch, entry_file, revision, projects)
    if entry_file.entry.kind == "proposal" and not entry_file.entry.unvouched:
        entry_file.entry.filed_outside = False  # It brings no command, so to rank it is to approve it.
    entry_file.entry.kind = "task"
    batch.save(entry_file, "rank", f"priority {entry_file.entry.priority}")
    return entry_file


def reopen(batch: Batch, id: str, if_version: int | None = None) -> EntryFile:
    """Make a closed entry pending again, with its count of tries started anew."""
    entry_file = batch.get(id, if_version)
    batch.actor.require("reopen")
    entry = entry_file.entry
    if entry.is_open:
        raise Refused(f"{id} is still open")
    transitions.discard_review(entry)
    entry.red_at = None
    entry.repair_failed = False
    if entry_file.body.attempts:
        entry_file.body.add_retry(batch.night)
    batch.save(entry_file, "reopen")
    free_dependents(batch, {id})
    return entry_file


def _revise(batch: Batch, entry_file: EntryFile, revision: Revision, projects: Collection[str]) -> None:
    """Apply a revision and check the result. A question that the change answers is cleared."""
    entry = entry_file.entry
    _refuse_fixed_terms(entry, revision.terms)
    terms = _implied_terms(entry, revision.terms) | revision.terms
    old_kind = entry.contract
    if terms.get("project", entry.project) != entry.project:
        entry.kept_work = None
        entry.revises = None
    verify_changes = terms.get("verify", entry.verify) != entry.verify
    for name, value in terms.items():
        setattr(entry, name, value)
    _check_types(entry)
    if verify_changes:
        entry.unvouched = False
    if verify_changes and entry.reason in ("green", "contract"):
        entry.clear_question()
    if "after" in terms and entry.reason == "dependency":
        entry.clear_question()
    if "project" not in terms:
        projects = [*projects, entry.project]  # An entry can be edited even if its project has left the config.
    check_terms(entry, projects, weak_verify=revision.weak_verify or not verify_changes)
    check_new_test_can_run(entry, revision.without_check)
    if entry.contract != old_kind and entry.reason in ("green", "contract"):
        entry.clear_question()
    if "after" in terms:
        check_after(batch, [entry])
    check_utf8((revision.facts or "") + (revision.result or ""))
    if revision.facts is not None:
        entry_file.body.write("Facts", revision.facts)
    if revision.result is not None:
        entry_file.body.write("Result", revision.result)


def _implied_terms(entry: Entry, terms: dict[str, Any]) -> dict[str, Any]:
    """Return the terms that go with a new contract. A new command has not proved flaky, so it is not repeated."""
    implied: dict[str, Any] = {}
    for name, replaced in _REPLACED_BY.items():
        if terms.get(name):
            implied |= replaced | {"run": None}
    if terms.get("verify", entry.verify) != entry.verify:
        implied["repeat_runs"] = None
    return implied


def _refuse_fixed_terms(entry: Entry, terms: dict[str, Any]) -> None:
    """Refuse a change to what a lens sets, or to the project of work that is under way."""
    set_by_lens = sorted(terms.keys() & _SET_BY_LENS)
    if (entry.contract == "lens" or entry.chore) and set_by_lens:
        names = ", ".join(set_by_lens).replace("cls", "class").replace("repeat_runs", "repeat")
        filer = f"the chore {entry.chore.name}" if entry.chore else "a lens"
        raise Refused(f"{entry.id} was filed by {filer}, which sets its {names}")
    if "project" in terms and entry.state in ("in_progress", "review"):
        raise Refused(f"{entry.id} has work under way in {entry.project}, so it cannot move")


def _check_types(terms: Terms) -> None:
    check_priority(terms.priority)
    try:
        msgspec.convert(msgspec.to_builtins(terms), Terms)
    except msgspec.ValidationError as error:
        raise BadInput(str(error)) from None
