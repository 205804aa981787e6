"""The recipe `lock-sync`: bring each lock in step with its manifest."""

from collections.abc import Callable

from drain.chores.recipes.change import LockChange
from drain.chores.recipes.interface import ChoreResult, ChoreSite
from drain.locks.lockers import lock_paths, missing_manager
from drain.locks.lockers.base import Locker
from drain.workspace.errors import StepFailed
from lenses.view import CommitView

EVERY = "1d"


def fits(view: CommitView) -> bool:
    return bool(lock_paths(view))


def covering_bot(view: CommitView) -> str | None:
    """An update bot mends a lock only in passing, when it has a release to offer."""
    return None


def missing_program(view: CommitView, is_installed: Callable[[str], bool]) -> str | None:
    return missing_manager(view, is_installed)


def run(site: ChoreSite) -> ChoreResult:
    change = LockChange(site)
    change.for_each_lock(_sync)
    return change.result(f"Bring {change.names} in step")


def _sync(change: LockChange, locker: Locker) -> None:
    change.find_exports(locker)
    locker.sync()
    if not locker.is_changed():
        return
    locker.require_same_kind()
    moves = locker.moves()
    tree = change.candidate(locker)
    if not tree:
        return
    reason = change.why_bad(locker, tree)
    if reason:
        raise StepFailed(f"{locker.path} is out of step, but once it is in step, {reason}")
    change.accept(locker, moves)
    if not moves:
        change.lines.append(f"{locker.path}: it now agrees with the manifest; no dependency's version moved")
