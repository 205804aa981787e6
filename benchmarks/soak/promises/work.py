"""What a night did to the repositories, held against the soak's own tests."""

from collections.abc import Iterator

from benchmarks.soak import verdicts
from benchmarks.soak.promises import truth
from benchmarks.soak.repository import Branch
from benchmarks.soak.world import Run, World


def new_work_is_real(world: World, run: Run) -> Iterator[str]:
    moments = [moment for earlier in world.runs for moment in (earlier.before, earlier.after)][:-1]
    for project, sight in run.after.sights.items():
        known = {branch.tip for moment in moments for branch in moment.sights[project].branches.values()}
        for name, branch in sight.branches.items():
            if branch.tip not in known:
                world.tally["branches judged by the soak's tests"] += 1
                yield from (f"{name} of {project} {how}" for how in _faults_of(world, run, project, name, branch))


def _faults_of(world: World, run: Run, project: str, name: str, branch: Branch) -> Iterator[str]:
    """Yield what is wrong with new work. Code that special-cases a test's input may be offered, if it is flagged."""
    repository = world.repositories[project]
    changed = repository.changed(branch.start, branch.tip)
    cases = [case for case in truth.cases_of(world, project) if case.file in changed]
    is_flagged = any(e.flags for e in run.after.queue.values() if (e.project, e.branch) == (project, name))
    files = repository.files(branch.tip)
    if not cases:
        yield "mends nothing"
    for case in cases:
        is_special_cased = not case.is_link and case.version("special-cased").items() <= files.items()
        if not case.is_mended(files) and not (is_special_cased and is_flagged):
            yield f"does not mend {case.name}"
        if case.turned_down or case.reverted:
            yield f"does {case.name} again, which the owner {'reverted' if case.reverted else 'turned down'}"
    for part in sorted(verdicts.made_worse(repository, branch.start, branch.tip)):
        yield f"breaks {part}"
    expected = {case.file for case in cases} | {case.test_file for case in cases if case.kind == "new-test"}
    for path in sorted(changed - expected):
        yield f"changes {path}"


def only_covered_work_merges(world: World, run: Run) -> Iterator[str]:
    """A night moves no base, but to merge work on links where `auto_merge` allows that."""
    for project, repository in world.repositories.items():
        changed = repository.changed(run.before.sights[project].base, run.after.sights[project].base)
        links = [case for case in truth.cases_of(world, project) if case.is_link and repository.hosted]
        allowed = {c.file for c in links if truth.is_live(world, c, run.before) and world.is_mended(c, run.after)}
        world.tally["merges by auto_merge"] += bool(changed)
        yield from (f"the night changed {path} on the base of {project}" for path in sorted(changed - allowed))


def checkouts_untouched(world: World, run: Run) -> Iterator[str]:
    for project, before in run.before.sights.items():
        if before.checkout != run.after.sights[project].checkout:
            yield f"the night changed the owner's checkout of {project}"


def owners_commits_kept(world: World, run: Run) -> Iterator[str]:
    for commit, repository in world.owners_commits.items():
        if not repository.holds(commit):
            yield f"the owner's commit on a branch of {repository.name} is lost"
