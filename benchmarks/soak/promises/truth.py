"""What git and the tests show after a run, in the terms that the promises share."""

from typing import NamedTuple

from benchmarks.soak import verdicts
from benchmarks.soak.cases import Case
from benchmarks.soak.repository import Branch
from benchmarks.soak.world import Moment, Run, World


class Offer(NamedTuple):
    """A branch whose merge would bring the base some work that the owner has not refused."""

    project: str
    name: str
    branch: Branch
    cases: list[Case]
    url: str | None

    def is_being_revised(self) -> bool:
        """Whether the owner has wished for something that it does not yet have."""
        return any(
            case.wish and case.wish not in case.repository.files(self.branch.tip)[case.file] for case in self.cases
        )

    def mends(self) -> bool:
        """Whether the merge would leave each of its cases mended. A chore's work is for the base that it ran on."""
        assert self.branch.merged
        merged = self.cases[0].repository.files(self.branch.merged)
        return all(case.kind == "chore" or case.is_mended(merged) for case in self.cases)


def offers(world: World, moment: Moment) -> list[Offer]:
    found = []
    for project, sight in moment.sights.items():
        repository = world.repositories[project]
        urls = {request.branch: request.url for request in sight.requests if request.state == "open"}
        unmended = [case for case in cases_of(world, project) if is_live(world, case, moment)]
        for name, branch in sight.branches.items():
            if not branch.merged or branch.tip in world.sent_back or (repository.hosted and name not in urls):
                continue
            changed = repository.changed(sight.base, branch.merged)
            cases = [case for case in unmended if case.file in changed]
            if cases:
                found.append(Offer(project, name, branch, cases, urls.get(name)))
    return found


def cases_of(world: World, project: str) -> list[Case]:
    return [case for case in world.cases.values() if case.project == project]


def is_live(world: World, case: Case, moment: Moment) -> bool:
    """Whether the base has the trouble, and the owner wants the desk to work on it."""
    return not (case.turned_down or case.reverted or world.is_mended(case, moment))


def parts(world: World, run: Run, project: str, verdict: verdicts.Verdict) -> set[str]:
    """Return the parts that have this verdict under the project's `check`, on the base that the run found."""
    return verdicts.checked_parts(world.repositories[project], run.before.sights[project].base, verdict)


def reached(world: World, run: Run) -> list[str]:
    """Return the projects in which nothing kept the run from doing all that it should."""
    return [project for project in world.repositories if run.whole and project not in run.unreached]


def span(world: World, run: Run) -> list[Run]:
    """Return the runs that this one's note may tell of: those since a note of another night reached the phone."""
    told = (other.number for other in world.runs if other.delivered and other.whole and other.night != run.night)
    return world.runs[max(told, default=-1) + 1 :]
