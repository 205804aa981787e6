"""Finding the first bad commit. It names one only when that is red, and its parents green, again and again."""

from drain.contract import luck
from drain.watch.runs import Runs
from drain.watch.symptoms import Symptom, glance, steady_verdict
from fleet.git.command import Git

_LONGEST_LINE = 10_000
_STEPS_BACK = (1, 2, 4, 8, 16, 32, 64)
_MOST_SKIPPED = 24
_SAMPLES_PER_RUN_WANTED = 4


class FlakyInHistory(Exception):
    """The symptom both came and went on one commit, so no commit can be blamed for it."""


class Bisection:
    """A search for the commit since which a symptom has been there."""

    def __init__(self, git: Git, runs: Runs, symptom: Symptom) -> None:
        self.latest_good: str | None = None  # on the base's own line; a search that is cut off goes on from there
        self._git = git
        self._runs = runs
        self._symptom = symptom

    def find_culprit(self, good: str | None, bad: str) -> str | None:
        """Return the first bad commit, or None if the runs cannot tell. `good` need not be in the history of `bad`."""
        was_narrow = self._symptom.narrow
        culprit = self._search(good, bad, on_base=True)
        if was_narrow and not self._symptom.narrow:  # The runs of the tests alone have misled it.
            return self._search(good, bad, on_base=True)
        return culprit

    def was_green_between(self, old: str, new: str) -> bool:
        """Whether the symptom was gone on some commit between two that have it."""
        line = self._first_parents(new, f"^{old}")
        return self._newest_green(line, len(line)) is not None

    def _search(self, good: str | None, bad: str, *, on_base: bool) -> str | None:
        """Search the first parents of `bad`, and then the branch that a guilty merge brought in."""
        line = self._first_parents(bad)
        fork = len(self._first_parents(bad, f"^{good}")) if good else 0
        further_back = [fork + step for step in _STEPS_BACK] if on_base else []
        places = [min(place, len(line) - 1) for place in (fork, *further_back)]
        green = next((place for place in places if place and self._is_green(line[place])), None)
        while green is not None:
            red = self._bisect(line, green, on_base=on_base)
            green = self._newest_green(line, red)  # It may have been mended, and broken again.
            if green is None:
                return self._confirm(line[red])
        return None

    def _bisect(self, line: list[str], green: int, *, on_base: bool) -> int:
        """Return the place of the oldest red commit after a green one. `line` has the newest, which is red, first."""
        red = 0
        skipped: set[int] = set()
        while len(skipped) < _MOST_SKIPPED:
            untried = [place for place in range(red + 1, green) if place not in skipped]
            if not untried:
                break
            middle = untried[len(untried) // 2]
            verdict = glance(self._runs, line[middle], self._symptom)
            if verdict == "red":
                red = middle
            elif verdict == "green":
                green = middle
                self.latest_good = line[middle] if on_base else self.latest_good
            else:
                skipped.add(middle)
        return red

    def _newest_green(self, line: list[str], red: int) -> int | None:
        """Return the place of a green commit that is newer than the one at `red`. Of many, it tries an even sample."""
        samples = _SAMPLES_PER_RUN_WANTED * luck.runs_wanted(self._symptom.run.result)
        places = range(1, red, red // samples + 1)
        return next((place for place in places if self._is_green(line[place])), None)

    def _confirm(self, suspect: str) -> str | None:
        first_parent, *merged = self._git.text("rev-parse", f"{suspect}^@").split()
        if not (self._is_steadily(suspect, "red") and self._is_steadily(first_parent, "green")):
            return None
        for parent in merged:
            if self._is_steadily(parent, "red"):
                return self._search(first_parent, parent, on_base=False)
            if not (self._runs.first(parent).is_green or self._is_steadily(parent, "green")):
                return None
        return suspect

    def _is_steadily(self, commit: str, expected: str) -> bool:
        verdict = steady_verdict(self._runs, commit, self._symptom)
        if verdict == "flaky":
            raise FlakyInHistory
        return verdict == expected

    def _is_green(self, commit: str) -> bool:
        return glance(self._runs, commit, self._symptom) == "green"

    def _first_parents(self, *revisions: str) -> list[str]:
        return self._git.text("rev-list", "--first-parent", f"--max-count={_LONGEST_LINE}", *revisions, "--").split()
