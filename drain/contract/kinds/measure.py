"""The `measure` contract: the number that a command prints moves towards its goal, beyond any noise."""

import math
import re
from collections.abc import Sequence

from drain.contract.model import Baseline, Contract, WorkFails
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.harness import measures
from drain.results.explain import last_lines, name_files
from drain.workspace.errors import UnfitContract
from drain.workspace.workspace import DeskWorkspace
from gate.model.entry import Measure

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?%?")
_CHEAP_S = 2
_COSTLY_S = 60


class NoNumber(UnfitContract):
    """The command printed no number. `output` is the end of what it did print."""

    def __init__(self, reason: str, output: str) -> None:
        super().__init__(reason)
        self.output = output


def observe(workspace: DeskWorkspace, suites: Suites, contract: Contract, commit: str) -> Baseline:
    """Measure a commit. It is green only once the chore has reached `stop_at`."""
    measure = contract.entry.measure
    assert measure
    first, seconds = _read(suites, measure, commit)
    numbers = [first, *_sample(suites, measure, commit, _runs_wanted(seconds) - 1)]
    if measure.stop_at is not None and not any(_is_better(measure, [measure.stop_at], [each]) for each in numbers):
        return Baseline(commit, why_red=None, numbers=numbers)
    return Baseline(commit, f"it measures {describe(numbers)}, which is to be {measure.goal}", numbers=numbers)


def judge(trial: Trial, baseline: Baseline) -> None:
    """Require that every run on the work, with the base's measure, beats every run on the base, before and after."""
    measure = trial.contract.entry.measure
    assert measure
    commit, changed = measures.with_base_measure(trial.workspace, trial.start, trial.commit, measure.command)
    if commit == trial.start:
        trial.fail(f"it changed only the measure itself ({name_files(changed)})")
    context = f"without its changes to the measure ({name_files(changed)}), " if changed else ""
    before = list(baseline.numbers)
    runs = len(before)
    try:
        after = _sample(trial.suites, measure, commit, runs)
        if _is_better(measure, after, before):
            is_noisy = len(set(before)) > 1 or len(set(after)) > 1
            if is_noisy:
                after += _sample(trial.suites, measure, commit, runs)
            trial.run_check_now(commit)
            before += _sample(trial.suites, measure, trial.start, runs if is_noisy else math.ceil(runs / 2))
    except NoNumber as error:
        trial.evidence.excerpt = error.output
        raise WorkFails(f"{context}{error}") from None
    if not _is_better(measure, after, before):
        trial.fail(f"{context}it measures {describe(after)}, which is not {measure.goal} than {describe(before)}")
    trial.evidence.summary = f"the measure went from {describe(before)} to {describe(after)}"
    trial.evidence.excerpt = trial.evidence.summary
    if changed:
        trial.evidence.flag(f"it also changes the measure itself, in {name_files(changed)}")
    for doubt in measures.find_doubts(trial.workspace, trial.start, trial.commit):
        trial.evidence.flag(doubt)


def describe(numbers: Sequence[float]) -> str:
    """Return the number, or the range of some that differ."""
    low, high = min(numbers), max(numbers)
    return f"{low:.12g}" if low == high else f"between {low:.12g} and {high:.12g}"


def _is_better(measure: Measure, these: Sequence[float], those: Sequence[float]) -> bool:
    """Whether the worst of these numbers is better than the best of those."""
    return max(these) < min(those) if measure.goal == "lower" else min(these) > max(those)


def _runs_wanted(seconds: float) -> int:
    if seconds < _CHEAP_S:
        return 5
    return 3 if seconds < _COSTLY_S else 2


def _sample(suites: Suites, measure: Measure, commit: str, runs: int) -> list[float]:
    return [_read(suites, measure, commit)[0] for _ in range(runs)]


def _read(suites: Suites, measure: Measure, commit: str) -> tuple[float, float]:
    """Return the number on the last line of stdout, whatever the exit status, and the seconds that the run took."""
    ended, stdout = suites.run_for_stdout(commit, "measure", measure.command)
    last_line = stdout.strip().rpartition("\n")[2].strip()
    match = _NUMBER.fullmatch(last_line)
    if ended.how == "exit" and match and math.isfinite(float(match[1])):
        return float(match[1]), ended.seconds
    problem = "printed no number as its last line" if ended.how == "exit" else str(ended)
    raise NoNumber(f"its measure {problem}", last_lines(f"{stdout}\n{ended.tail}"))
