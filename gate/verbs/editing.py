"""The owner changes an entry: `edit`, `rank` and `reopen`."""

from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec

from fleet.errors import BadInput
from gate.model.entry import Terms
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused
from gate.storage.batch import Batch
from gate.verbs.adding import check_after, check_terms, check_utf8
from gate.verbs.closing import free_dependents


class Revision(NamedTuple):
    """New values for some of an entry's terms, by their names in `Terms`, and new prose."""

    terms: dict[str, Any]
    facts: str | None = None
    result: str | None = None
    weak_verify: bool = False


def edit(
    batch: Batch, id: str, revision: Revision, projects: Collection[str], if_version: int | None = None
) -> EntryFile:
    entry_file = batch.get(id, if_version)
    batch.actor.require("edit")
    _revise(batch, entry_file, revision, projects)
    prose = [name for name in ("facts", "result") if getattr(revision, name) is not None]
    batch.save(entry_file, "edit", ", ".join([*revision.terms, *prose]))
    return entry_file


def rank(
    batch: Batch, id: str, revision: Revision, projects: Collection[str], if_version: int | None = None
) -> EntryFile:
    entry_file = batch.get_open(id, if_version)
    batch.actor.require("rank")
    _revise(batch, entry_file, revision, projects)
    entry_file.entry.kind = "task"
    batch.save(entry_file, "rank", f"priority {entry_file.entry.priority}")
    return entry_file


def reopen(batch: Batch, id: str, if_version: int | None = None) -> EntryFile:
    entry_file = batch.get(id, if_version)
    batch.actor.require("reopen")
    entry = entry_file.entry
    if entry.is_open:
        raise Refused(f"{id} is still open")
    entry.state, entry.review, entry.red_at, entry.repair_failed = "pending", None, None, False
    for finding in entry.findings:
        finding.spared = False
    if entry_file.body.attempts:
        entry_file.body.add_retry(batch.night)
    batch.save(entry_file, "reopen")
    free_dependents(batch, {id})
    return entry_file


def _revise(batch: Batch, entry_file: EntryFile, revision: Revision, projects: Collection[str]) -> None:
    entry, terms = entry_file.entry, revision.terms
    if entry.contract == "lens" and (fixed := terms.keys() & {"verify", "cls", "project", "check_only"}):
        raise Refused(
            f"{entry.id} was filed by a lens, which sets its {', '.join(sorted(fixed)).replace('cls', 'class')}"
        )
    if "project" in terms and entry.state in ("in_progress", "review"):
        raise Refused(f"{entry.id} has work under way in {entry.project}, so it cannot move")
    new_contract = terms.get("verify", entry.verify) != entry.verify
    for name, value in terms.items():
        setattr(entry, name, value)
    _check_types(entry)
    if new_contract:
        entry.unvouched = False
    if (new_contract and entry.reason in ("green", "contract")) or ("after" in terms and entry.reason == "dependency"):
        entry.settle()
    check_terms(
        entry,
        [*projects, entry.project] if "project" not in terms else projects,
        weak_verify=revision.weak_verify or not new_contract,
    )
    if "after" in terms:
        check_after(batch, [entry])
    check_utf8((revision.facts or "") + (revision.result or ""))
    if revision.facts is not None:
        entry_file.body.write("Facts", revision.facts)
    if revision.result is not None:
        entry_file.body.write("Result", revision.result)


def _check_types(terms: Terms) -> None:
    try:
        msgspec.convert(msgspec.to_builtins(terms), Terms)
    except msgspec.ValidationError as error:
        raise BadInput(str(error)) from None
