"""A project's repairs of one night: a commit for each entry, all on one branch, with `check` run once on its tip."""

import dataclasses
from typing import NamedTuple

from msgspec.structs import replace

from drain.contract.judge import Judge
from drain.contract.kinds.lens import findings_left
from drain.contract.model import Baseline, Evidence, WorkFails, contract_of
from drain.reviews import branches
from drain.reviews.commits import messages
from drain.reviews.commits.author import Author
from drain.tries.apply_repair import AppliedRepair, apply_repair
from drain.tries.fixers import Fixers, RepairFailed
from drain.tries.record import TryRecorder, record_together
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import CannotJudge, Stopped, Unavailable
from drain.workspace.workspace import DeskWorkspace, open_workspace
from gate.model.body import REPAIR
from gate.model.entry import Entry
from gate.model.events import Try
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult

_LONGEST_DETAIL = 1000


class _RepairCommit(NamedTuple):
    entry: Entry
    repair: AppliedRepair
    commit: str
    evidence: Evidence


def try_by_repair(context: RunContext, base: Base, claims: list[ClaimedEntry]) -> list[Try]:
    """Make and record the repairs of some claimed entries. Returns their tries, in the order of `claims`."""
    entries = [claim.entry_file.entry for claim in claims]
    with open_workspace(context, base, entries[0].id) as workspace:
        results_by_id = _RepairBranch(workspace).run(entries)
    results = [results_by_id[entry.id] for entry in entries]
    record_together(context, base, list(zip(claims, results, strict=True)))
    return [result.attempt for result in results]


class _RepairBranch:
    """Builds the branch, and collects a result for each entry."""

    def __init__(self, workspace: DeskWorkspace) -> None:
        self._workspace = workspace
        self._base = workspace.base
        self._judge = Judge(workspace)
        self._author = Author(workspace.context, self._base)
        self._fixers = Fixers(workspace)
        self._results: dict[str, TryResult] = {}
        self._recorder = TryRecorder(workspace.context, self._base.project, REPAIR, workspace)
        self._recorder.facts.red_at = self._base.commit

    def run(self, entries: list[Entry]) -> dict[str, TryResult]:
        """Return each entry's result, by its id. An error that ends the whole branch is the result of all."""
        try:
            self._make_review(self._commits_that_pass(entries))
        except Exception as error:
            return dict.fromkeys((entry.id for entry in entries), self._recorder.cut_off(error))
        return self._results

    def _commits_that_pass(self, entries: list[Entry]) -> list[_RepairCommit]:
        """Commit the repairs, and run `check` on the last. Only if that fails is it run on each, to find the cause."""
        commits = self._commit_each(entries, with_check=False)
        if not commits:
            return []
        evidence = Evidence()
        try:
            self._judge.judge_check(commits[-1].repair.contract, self._base.commit, commits[-1].commit, evidence)
        except WorkFails as failure:
            if len(commits) == 1:
                self._fail(commits[0].entry, str(failure), evidence)
                return []
        else:
            return [each._replace(evidence=_with_check(each.evidence, evidence)) for each in commits]
        return self._commit_each([each.entry for each in commits], with_check=True)

    def _commit_each(self, entries: list[Entry], *, with_check: bool) -> list[_RepairCommit]:
        """Commit each entry's repair on top of the last one that held."""
        commits: list[_RepairCommit] = []
        for entry in entries:
            why_stop = self._workspace.why_stop()
            if why_stop:
                raise Stopped(why_stop)
            tip = commits[-1].commit if commits else self._base.commit
            evidence = Evidence()
            try:
                commits.append(self._commit(entry, tip, evidence, with_check=with_check))
            except RepairFailed as failure:
                evidence.excerpt = failure.output
                self._fail(entry, str(failure), evidence)
            except WorkFails as failure:
                self._fail(entry, str(failure), evidence)
            except (CannotJudge, Unavailable) as error:
                self._results[entry.id] = self._recorder.cut_off(error)
        return commits

    def _commit(self, entry: Entry, tip: str, evidence: Evidence, *, with_check: bool) -> _RepairCommit:
        repair = apply_repair(self._workspace, entry, tip, self._fixers)
        message = messages.for_work(self._base, entry, REPAIR, repair.summary, f"Repair {entry.cls} in {entry.file}")
        try:
            commit = self._author.commit_changes(tip, repair.changes, message)
        except WorkFails as failure:  # A child would meet the same filter, so the repair waits for it.
            raise CannotJudge(str(failure)) from None
        baseline = Baseline(tip, why_red="its lens has just found them")
        self._judge.judge_work(repair.contract, baseline, commit, evidence, with_check=with_check)
        return _RepairCommit(entry, repair, commit, evidence)

    def _make_review(self, commits: list[_RepairCommit]) -> None:
        if not commits:
            return
        name = f"repairs-{self._workspace.context.night}"
        shared = branches.new_review(self._base, name, start=self._base.commit, tip=commits[-1].commit)
        for entry, repair, commit, evidence in commits:
            self._recorder.evidence = evidence
            self._results[entry.id] = self._recorder.verified(
                replace(shared, commit=commit, repaired=True),
                repair.summary.replace("\n", "; ")[:_LONGEST_DETAIL],
                targets=repair.contract.targets,
                only_prose=repair.only_prose,
            )

    def _fail(self, entry: Entry, problem: str, evidence: Evidence) -> None:
        """Record that a repair failed, unless the base has lost the entry's findings since the scan."""
        self._workspace.require_space()
        base = self._base
        if not findings_left(self._workspace.context, base, contract_of(entry, base.project), base.commit):
            self._results[entry.id] = self._recorder.done_on_base(base, f"its findings are gone from {base.branch}")
            return
        self._recorder.evidence = evidence
        self._results[entry.id] = self._recorder.ended("fruitless", problem)
        self._recorder.evidence = Evidence()


def _with_check(own: Evidence, of_branch: Evidence) -> Evidence:
    """Return one repair's evidence, with what `check` showed of the whole branch."""
    return dataclasses.replace(own, tests=of_branch.tests, check=of_branch.check, flags=[*own.flags, *of_branch.flags])
