"""Gathering all the evidence of one entry."""

from typing import Any

import msgspec
from msgspec import Struct

from fleet.home import Home
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.policy.answers import can_approve_kept_work
from gate.policy.merging import entries_on_branch, entries_to_merge
from gate.policy.questions import open_question
from gate.storage.batch import Gate
from nightdesk.api.evidence import causes, story
from nightdesk.api.evidence.causes import BlamedCommit
from nightdesk.api.evidence.change import Change
from nightdesk.api.evidence.repository import Repositories
from nightdesk.api.evidence.story import Remark
from nightdesk.api.evidence.tries import TryEvidence, read_tries
from nightdesk.api.evidence.work import Work, find_work
from nightdesk.api.waiting import Wait, read_waits

_WHAT_APPROVE_DOES = "It was not seen to meet its contract. Approving makes it a flagged review, and merges nothing."


class RelatedEntry(Struct):
    """Another entry to look at. `relation` says why."""

    relation: str
    id: str
    title: str


class Evidence(Struct):
    """What there is to know of an entry besides its own fields.

    `flags`, `fixed` and `verdict` are about work that waits for an answer. `failing` and `output` are the base's.
    """

    ending: str | None = None
    wait: Wait | None = None
    flags: list[str] = []
    fixed: list[str] = []
    verdict: list[str] = []
    failing: list[str] = []
    output: str = ""
    related: list[RelatedEntry] = []
    work: Work | None = None
    commit: BlamedCommit | None = None
    remarks: list[Remark] = []
    tries: list[TryEvidence] = []

    @property
    def changes(self) -> dict[str, Change]:
        """Every change that it holds, by name."""
        holders = (self.work, self.commit, *self.tries)
        return {holder.change.name: holder.change for holder in holders if holder and holder.change}

    @property
    def try_with_kept_work(self) -> TryEvidence | None:
        """The last try whose saved change is the same as the kept work, whose lines then need no second showing."""
        if not self.work or self.work.kind != "kept_work":
            return None
        same = [tried for tried in self.tries if tried.change and tried.change.is_same_as(self.work.change)]
        return same[-1] if same else None

    def as_json(self) -> Any:
        """Return it as plain values. A change becomes its `files`, and the `problem` if it cannot be read."""
        return msgspec.to_builtins(self, enc_hook=lambda change: {"files": change.files, "problem": change.problem})


def read_evidence(home: Home, entry_file: EntryFile) -> Evidence:
    """Return an entry's evidence. It fetches nothing, and runs git only once the gate's lock is free again."""
    entry = entry_file.entry
    with Gate(home).batch() as batch:
        on_branch = entries_on_branch(batch, entry.project, entry.review) if entry.review and entry.is_open else []
        merging = entries_to_merge(batch, on_branch, [entry.id])
        can_approve = can_approve_kept_work(entry, open_question(batch, entry))
        in_review = [other.id for other in batch.busy(project=entry.project) if other.review]
        reviews = batch.all_readable(in_review) if entry.tests and entry.is_open else []
    repository = Repositories(home).of(entry.project)
    writes = story.read_writes(home, entry.id)
    covered = causes.find_covered_break(home, repository, entry)
    evidence = Evidence(
        ending=story.describe_ending(entry, writes),
        wait=read_waits(home, [entry.id]).get(entry.id) if entry.is_open else None,
        failing=covered.tests if covered else [],
        output=covered.excerpt if covered else "",
        related=_related("Merges with it", [other for other in merging if other.id != entry.id]),
        work=find_work(repository, entry_file, merging),
        commit=causes.find_blamed_commit(repository, entry, covered),
        remarks=story.list_remarks(entry, writes),
        tries=read_tries(home, repository, entry_file, writes),
    )
    evidence.related += _related("A fix that waits", causes.find_fixes(entry, reviews))
    if entry.state == "review":
        _add_verdict(evidence, entry_file, on_branch)
    elif evidence.work and entry.kept_work and can_approve:
        evidence.work.heading = "What approve would let through"
        evidence.work.notes.insert(0, _WHAT_APPROVE_DOES)
        evidence.flags = entry.kept_work.flags[1:]  # The first only says that it failed, and was approved.
    return evidence


def _add_verdict(evidence: Evidence, entry_file: EntryFile, on_branch: list[Entry]) -> None:
    entry = entry_file.entry
    evidence.flags = entry.flags
    evidence.verdict = story.describe_verdict(entry_file, on_branch)
    tests = story.tests_of_review(entry_file)
    evidence.fixed = tests.fixed if tests else []


def _related(relation: str, entries: list[Entry]) -> list[RelatedEntry]:
    return [RelatedEntry(relation, entry.id, entry.title) for entry in entries]
