"""Making one upgrade: the first way that fixes the flaw, installs, and changes nothing that it need not."""

from collections.abc import Callable
from typing import Any, NamedTuple

from drain.locks.exports import Exports
from drain.locks.lockers.base import Locker
from drain.locks.lockers.cargo import CargoLocker
from drain.locks.lockers.go import GoLocker
from drain.locks.lockers.node import NodeLocker
from drain.locks.lockers.npm import NpmLocker
from drain.locks.lockers.pip import PipLocker
from drain.locks.lockers.pnpm import PnpmLocker
from drain.locks.lockers.poetry import PoetryLocker
from drain.locks.lockers.requirements import RequirementsLocker
from drain.locks.lockers.uv import UvLocker
from drain.locks.opening import open_locker
from drain.locks.outages import raise_if_outage
from drain.locks.upgrades import compiled, node, pins, python
from drain.locks.upgrades.model import Ways
from drain.locks.versions import Move
from drain.workspace.errors import StepFailed
from drain.workspace.workspace import DeskWorkspace
from lenses.model import UpgradeRepair

WAYS: dict[type[Locker], Callable[[Any, UpgradeRepair], Ways]] = {
    UvLocker: python.uv_ways,
    PoetryLocker: python.poetry_ways,
    PipLocker: python.compiled_ways,
    RequirementsLocker: pins.pin_ways,
    NpmLocker: node.node_ways,
    PnpmLocker: node.node_ways,
    CargoLocker: compiled.cargo_ways,
    GoLocker: compiled.go_ways,
}


class Upgraded(NamedTuple):
    """The commit of an upgrade, and a few words on what moved."""

    commit: str
    text: str


def upgrade(
    workspace: DeskWorkspace, start: str, flaw: UpgradeRepair, why_not_fixed: Callable[[str], str | None]
) -> Upgraded:
    """Raise a package on top of `start`. `why_not_fixed` judges a commit. Raises StepFailed."""

    def commit_of(tree: str) -> str:
        return workspace.mirror.commit_tree(tree, [start], flaw.text)

    with open_locker(workspace, start, flaw.path) as locker:
        tree, moves = raise_package(locker, flaw, lambda tree: why_not_fixed(commit_of(tree)))
    return Upgraded(commit_of(tree), _describe(flaw, moves))


def raise_package(
    locker: Locker, flaw: UpgradeRepair, why_not_fixed: Callable[[str], str | None]
) -> tuple[str, list[Move]]:
    """Return the tree of the first way that holds, and its moves. If none does, raise the most telling failure."""
    exports = Exports(locker)
    failures: list[StepFailed] = []
    refusals: list[StepFailed] = []  # of a lock that the manager did write
    for way in WAYS[type(locker)](locker, flaw):
        is_written = False
        try:
            way()
            is_written = True
            moves = _require_fit(locker, flaw)
            exports.update()
            tree = locker.scratch.tree_with([*_changeable(locker), *exports.paths])
            problem = why_not_fixed(tree) if tree else "nothing was changed"
            if problem or not tree:
                raise StepFailed(str(problem))
            _require_consistent(locker)
        except StepFailed as failure:
            raise_if_outage(failure, locker.PROGRAM)
            (refusals if is_written else failures).append(failure)
            locker.scratch.reset()
        else:
            _require_in_step(locker, flaw, moves)
            return tree, moves
    none_usable = StepFailed(f"the registry has no release from {flaw.fix} up that the project can use")
    raise [*refusals, *failures, none_usable][0]


def _changeable(locker: Locker) -> list[str]:
    if isinstance(locker, NodeLocker):
        return [locker.path, *locker.manifests]
    if isinstance(locker, RequirementsLocker):
        return [file.path for file in locker.files]
    return locker.paths()


def _require_fit(locker: Locker, flaw: UpgradeRepair) -> list[Move]:
    """Return what has moved in the checkout's lock. Raises StepFailed if any of it may not."""
    locker.require_same_kind()
    moves = locker.moves()
    for move in moves:
        if move.is_downgrade:
            raise StepFailed(f"it would take {move} down")
    if isinstance(locker, NodeLocker):
        for move in locker.unrelated({flaw.name}, moves):
            raise StepFailed(f"it would also move {move}, which has nothing to do with it")
    for reason in locker.why_unsupported(moves):
        raise StepFailed(reason)
    return moves


def _require_consistent(locker: Locker) -> None:
    """Ask early where a lock can be written that does not install, so that the next way still gets its turn."""
    if isinstance(locker, NpmLocker):
        locker.scratch.require(f"{locker.install_only} --dry-run")
    elif type(locker) is RequirementsLocker:
        locker.require_install()


def _require_in_step(locker: Locker, flaw: UpgradeRepair, moves: list[Move]) -> None:
    """Raise if other packages moved only because the lock lagged behind its manifest."""
    others = {move.name for move in moves} - {flaw.name}
    if not others or isinstance(locker, GoLocker | RequirementsLocker):
        return
    locker.scratch.reset()
    locker.sync()
    for move in locker.moves():
        if move.name in others:
            raise StepFailed(f"{locker.path} is out of step with its manifest, so it would also move {move}")


def _describe(flaw: UpgradeRepair, moves: list[Move]) -> str:
    own = [move for move in moves if move.name == flaw.name]
    reached = ", ".join(sorted(version for move in own for version in (move.new - move.old or move.new)))
    text = f"raise {flaw.name} to {reached}" if reached else f"{flaw.name} is no longer needed"
    others = [move for move in moves if move not in own]
    named = [str(move) for move in others if move.old and move.new]
    added = sum(not move.old for move in others)
    removed = sum(not move.new for move in others)
    counted = [f"{count} {how}" for count, how in ((added, "added"), (removed, "removed")) if count]
    return f"{text}, with {', '.join([*named, *counted])}" if others else text
