"""Opening a lock that the advisory lens has found, in any folder, with what its package manager needs."""

import posixpath
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from drain.locks.lockers import LOCKERS, locker_of
from drain.locks.lockers.base import Locker
from drain.locks.lockers.requirements import RequirementsLocker
from drain.locks.outages import raise_if_outage
from drain.locks.site import CommitSite
from drain.workspace.errors import OverLimit, StepFailed, Unavailable
from drain.workspace.scratch import Scratch
from drain.workspace.workspace import DeskWorkspace
from fleet.git.work_size import TooLarge
from lenses.view import CommitView

_SHARED_ENV = ("XDG_*_HOME",)


class UnusedLock(StepFailed):
    """No package manager of the project installs from this lock."""


@contextmanager
def open_locker(workspace: DeskWorkspace, commit: str, path: str, *, start: str | None = None) -> Iterator[Locker]:
    """Give the locker of a lock in a new checkout of `commit`. Raises StepFailed or Unavailable.

    If `commit` holds work already, `start` is the commit with which the locker compares it.
    """
    folder, name = posixpath.split(path)
    if name not in LOCKERS:  # A requirements file may name files anywhere in the project.
        folder, name = "", path
    kind = LOCKERS.get(name, RequirementsLocker)
    site = CommitSite(workspace, commit, "upgrade", workspace.passed_on([*kind.FORMAT.env, *_SHARED_ENV]))
    with ExitStack() as stack:
        stack.enter_context(closing(site.view))
        view = stack.enter_context(closing(_view_of(workspace, commit, folder))) if folder else None
        scratch = Scratch(site, folder, view)
        try:
            if not scratch.succeeds(f"command -v {kind.PROGRAM}"):
                raise Unavailable(f"an upgrade needs it, and it could not start: {kind.PROGRAM}", kind.PROGRAM)
            locker = locker_of(scratch, name)
            if not locker:
                raise UnusedLock(f"no package manager of the project installs from {path}")
            if start:
                locker.compare_with(stack.enter_context(closing(_view_of(workspace, start, folder))))
            yield locker
        except StepFailed as failure:
            raise_if_outage(failure, kind.PROGRAM)
            raise
        except OverLimit as error:
            raise StepFailed(f"{kind.PROGRAM} {error}") from None
        except TooLarge as error:
            raise StepFailed(f"{kind.PROGRAM} left {error}") from None
        workspace.discard(scratch.checkout)


def _view_of(workspace: DeskWorkspace, commit: str, folder: str) -> CommitView:
    """Return a view whose top is this folder of the commit."""
    if folder:
        commit = workspace.mirror.commit_tree(f"{commit}:{folder}", [], "One folder")
    return CommitView(workspace.base.target(commit))
