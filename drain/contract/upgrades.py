"""What an upgrade must meet besides its lens, whoever made it: the package manager's frozen install accepts it."""

from drain.contract.trial import Trial
from drain.locks.opening import UnusedLock, open_locker
from drain.workspace.errors import StepFailed


def judge(trial: Trial, path: str) -> None:
    """Refuse work on the lock at `path` that does not install, names a foreign registry, or needs a later runtime."""
    mirror = trial.workspace.mirror
    old_text = mirror.read(mirror.blobs(trial.start, [path])[path]).decode("utf-8", "surrogateescape")
    trial.suites.leave()
    try:
        with open_locker(trial.workspace, trial.commit, path) as locker:
            locker.old_text = old_text
            if locker.has_foreign_registry():
                raise StepFailed(f"it puts another registry into {path}")
            if locker.has_other_format():
                trial.evidence.flag(f"it changes the format of {path}, or the toolchain that it needs")
            locker.require_install()
            for reason in locker.why_unsupported(locker.moves()):
                raise StepFailed(reason)
    except UnusedLock as unused:
        trial.evidence.flag(f"it was not installed, since {unused}")
    except StepFailed as failure:
        trial.evidence.excerpt = failure.output
        trial.fail(str(failure))
