"""What an upgrade must meet besides its lens, whoever made it: the package manager's frozen install accepts it."""

from drain.contract.trial import Trial
from drain.locks.lockers.base import Locker
from drain.locks.opening import UnusedLock, open_locker
from drain.workspace.errors import StepFailed
from fleet.ecosystems.formatters import FORMATTERS
from lenses.advisory.findings import name_in
from lenses.model import Finding


def judge(trial: Trial, findings: list[Finding]) -> None:
    """Refuse work on the findings' lock that does not install, or takes a foreign registry or an unfit release."""
    trial.suites.leave()
    try:
        with open_locker(trial.workspace, trial.commit, findings[0].file, start=trial.start) as locker:
            _require_sound(locker)
            doubts = _doubts(locker, {name_in(finding.subject) for finding in findings})
    except UnusedLock as unused:
        doubts = [f"it was not installed, since {unused}"]
    except StepFailed as failure:
        trial.evidence.excerpt = failure.output
        trial.fail(str(failure))
    for doubt in doubts:
        trial.evidence.flag(doubt)


def _require_sound(locker: Locker) -> None:
    if locker.has_foreign_registry():
        raise StepFailed(f"it puts another registry into {locker.path}")
    moves = locker.moves()
    locker.require_install()
    for reason in locker.why_unsupported(moves):
        raise StepFailed(reason)
    for release in locker.withdrawn(moves):
        raise StepFailed(f"it takes {release}, which its authors have withdrawn")


def _doubts(locker: Locker, flawed: set[str]) -> list[str]:
    """Return a clause for each kind of change whose harm neither the install nor `check` would show."""
    doubts = []
    if locker.has_other_format() or locker.has_other_runtime():
        doubts.append(f"it changes the format of {locker.path}, or the toolchain that it needs")
    moves = locker.moves()
    unrelated = locker.unrelated(flawed, moves)
    if unrelated:
        more = f" and {len(unrelated) - 1} more" if unrelated[1:] else ""
        doubts.append(f"it also moves {unrelated[0]}{more}, which no flawed package is tied to")
    formatters = {formatter.package for formatter in FORMATTERS}
    for move in moves:
        if move.name in formatters and move.old and move.new:
            doubts.append(f"it raises the formatter {move.name}, whose new release may want the code formatted again")
    return doubts
