"""A contract, what the desk sees of it on the base, and what it learns by judging work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from drain.results.model import Case, SuiteResult
from drain.workspace.errors import CannotJudge
from fleet.config.settings import Project
from gate.model.entry import ContractKind, Entry, how_to_give_contract
from gate.model.events import TestChanges


class Contract(NamedTuple):
    """What is asked of one try. `targets` are the subjects of a lens's findings.

    `made` is the commit that the desk has just made with the command of a `run`.
    """

    kind: ContractKind
    entry: Entry
    verify: str | None = None
    targets: Collection[str] = ()
    made: str | None = None


def contract_of(entry: Entry, project: Project) -> Contract:
    """Return an entry's contract, with `verify` as it stood at the claim and the findings that its work took on."""
    if entry.contract == "lens":
        targets = {finding.subject for finding in entry.findings if not finding.spared}
        return Contract("lens", entry, targets=targets)
    if entry.contract in ("unverified", "run", "measure"):
        return Contract(entry.contract, entry)
    claimed = entry.lease.verify if entry.lease else None
    verify = claimed or entry.verify
    if entry.contract == "new-test" and not (verify or project.check):
        raise CannotJudge(f"nothing would run the new test of {entry.id}: give it a command, or {project.name} a check")
    if entry.contract == "new-test":
        return Contract("new-test", entry, verify=verify or project.check)
    if not verify:
        raise CannotJudge(f"{entry.id} has no contract").with_hint(how_to_give_contract(entry.id))
    return Contract(entry.contract or "verify", entry, verify=verify)


class Baseline(NamedTuple):
    """What a contract showed on the commit that work starts from. `why_red` is None if it was green."""

    commit: str
    why_red: str | None
    result: SuiteResult | None = None  # a whole run of `verify`, and a red one if there was any
    own_tests: Sequence[Case] = ()  # those that the work must turn green
    can_narrow: bool = False  # whether they also fail with no other test run
    reds_seen: int = 0
    others_may_fail: bool = False  # whether the command also failed in tests that are not this entry's
    repeat_runs: int | None = None  # how often work must pass, if the command is flaky
    numbers: Sequence[float] = ()  # what each run of a `measure` printed


@dataclass
class Evidence:
    """What judging a piece of work has shown. The judge fills it in as it goes, so a refusal has it too."""

    files: list[str] = field(default_factory=list)
    tests: TestChanges | None = None  # None while no runner has given results
    excerpt: str = ""
    summary: str = ""  # what holds, where there is more to say than that the contract does
    flags: list[str] = field(default_factory=list)
    check: Literal["passed", "no_worse"] | None = None
    repeat_runs: int | None = None

    def flag(self, why: str) -> None:
        if why not in self.flags:
            self.flags.append(why)


class WorkFails(Exception):
    """The work does not meet its contract. The message is a clause that says why."""
