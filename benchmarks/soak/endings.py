"""What the owner does with a review once it is there. Each ending plays over as many days as it takes."""

from collections.abc import Callable

from benchmarks.soak.cases import Case
from benchmarks.soak.forge import Hosted
from benchmarks.soak.owner import Days, Owner

Ending = Callable[[Owner, Case, str], Days]


def lingers(owner: Owner, case: Case, branch: str) -> Days:
    """Leave the review waiting while the base moves on."""
    for day in range(2):
        owner.commit(case.repository, case.aside(10 + day))
        yield
    yield from owner.merge(case)


def merges_by_hand(owner: Owner, case: Case, branch: str) -> Days:
    owner.touch(case.repository).merge(branch, squash=False)
    yield


def squashes(owner: Owner, case: Case, branch: str) -> Days:
    owner.touch(case.repository).merge(branch, squash=True)
    yield


def drops(owner: Owner, case: Case, branch: str) -> Days:
    case.turned_down = owner.decide("drop", case)
    yield


def rejects(owner: Owner, case: Case, branch: str) -> Days:
    """Delete the branch, or close its request."""
    for entry in owner.entries():
        if (entry.project, entry.branch) == (case.project, branch):
            owner.world.cases[entry.key].turned_down = True
    owner.touch(case.repository).reject(branch)
    yield


def mends_it_first(owner: Owner, case: Case, branch: str) -> Days:
    owner.commit(case.repository, case.version("by owner"))
    yield


def conflicts(owner: Owner, case: Case, branch: str) -> Days:
    owner.commit(case.repository, case.version("reworded"))
    yield
    yield from owner.merge(case)


def clones_again(owner: Owner, case: Case, branch: str) -> Days:
    world = owner.world
    repository = case.repository
    # A new clone would lose the owner's own commits, and hide that a branch was deleted on purpose.
    while repository in world.owners_commits.values() or any(world.cases[e.key].turned_down for e in owner.entries()):
        yield
    owner.touch(repository).clone_again()
    yield
    yield from owner.merge(case)


def revises(owner: Owner, case: Case, branch: str) -> Days:
    wish = case.name.replace("part", "wish")
    if owner.decide("revise", case, "--note", f"Mention {wish} in a comment."):
        yield from _await_revision(owner, case, wish)
    else:
        owner.lies.append(f"`decide revise` refuses {case.name}, whose review waits")


def comments(owner: Owner, case: Case, branch: str) -> Days:
    assert isinstance(case.repository, Hosted)
    wish = case.name.replace("part", "wish")
    case.repository.comment(branch, f"/revise Mention {wish} in a comment.")
    yield from _await_revision(owner, case, wish)


def reverts_at_once(owner: Owner, case: Case, branch: str) -> Days:
    """Merge and revert with no night between, and then have the work done again."""
    before = owner.sight(case.repository).base
    owner.touch(case.repository).merge(branch, squash=False)
    yield from _revert(owner, case, before)
    case.reverted = not owner.decide("retry", case)
    yield
    yield from owner.merge(case)


def reverts_later(owner: Owner, case: Case, branch: str) -> Days:
    """Revert on the day after the merge, and then keep the work out."""
    before = owner.sight(case.repository).base
    yield from owner.merge(case)
    yield
    yield from _revert(owner, case, before)
    case.turned_down = owner.decide("drop", case)
    yield


def _await_revision(owner: Owner, case: Case, wish: str) -> Days:
    """Wait until the branch has what was wished for, and one night more, in which nothing should happen to it."""
    case.wish = wish
    while not _has_wish(owner, case):
        entry = owner.entry(case)
        if entry and entry.reason == "feedback":
            owner.world.tally["failed revisions"] += owner.decide("revise", case)
        yield
    yield
    yield from owner.merge(case)


def _has_wish(owner: Owner, case: Case) -> bool:
    tips = [branch.tip for branch in owner.sight(case.repository).branches.values()]
    return any(f" {case.wish}\n" in case.repository.files(tip).get(case.file, "") for tip in tips)


def _revert(owner: Owner, case: Case, before: str) -> Days:
    """Put the case's files back as they were at `before`, and wait to be asked about that."""
    repository = case.repository
    paths = repository.changed(before, owner.sight(repository).base) & {case.file, case.test_file}
    owner.commit(repository, {path: repository.files(before).get(path) for path in paths})
    case.reverted = True
    yield
    while not ((entry := owner.entry(case)) and entry.reason == "reverted"):
        yield
