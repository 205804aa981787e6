"""One watch of one base: run `check`, tell what is broken from what is flaky, and look for each break's culprit."""

from itertools import islice

from msgspec.structs import replace

from drain.contract import luck
from drain.results.explain import could_not_start, excerpt, name_some, one_line
from drain.results.model import RunnerReport
from drain.watch import memory
from drain.watch.bisect import Bisection, FlakyInHistory
from drain.watch.runs import Run, Runs
from drain.watch.symptoms import Symptom, glance, plain, plain_lines, steady_verdict, symptoms_of
from drain.workspace.base import Base
from fleet import clock
from gate.model.events import Break, FlakyTest, Watched

_RIGOUR_OF_BLAME = 2
_RIGOUR_IF_EVER_FLAKY = 8
_MOST_SEARCHES = 4
_RUNS_AFTER_A_BREAK = 3


class Examination:
    """Brings a project's `state` up to date. That is true after each step, so a watch may be cut off at any time."""

    def __init__(self, base: Base, runs: Runs, before: Watched) -> None:
        self.state = before
        self.symptoms: dict[str, Symptom] = {}  # by name, all that any run on the base has shown
        self._base = base
        self._runs = runs
        self._before = before
        self._commands = memory.commands_of(base)

    def run(self) -> None:
        steady = self._sift()
        self._record(steady)
        if self.state.green:
            self._explain_breaks()
            for symptom in self._fresh_symptoms():  # The search ran the base again, where more may have failed.
                self._proves_flaky(symptom, 1)
        self._conclude()

    def _sift(self) -> list[Symptom]:
        """Run `check` on the base until each failure is seen to last or to be flaky. Returns those that last."""
        runs = self._runs
        head = self._base.commit
        first = runs.first(head)
        if first.is_green and self._before.breaks:
            list(islice(runs.series(head), min(_RUNS_AFTER_A_BREAK, luck.runs_wanted(first.result))))
        steady = []
        while fresh := self._fresh_symptoms():
            steady += [symptom for symptom in fresh if self._lasts(symptom)]
            if not steady:
                self._look_for_green_run()
        return [] if self._green_run() else steady

    def _fresh_symptoms(self) -> list[Symptom]:
        fresh = []
        for run in self._runs.made(self._base.commit):
            for symptom in symptoms_of(run):
                known = self.symptoms.get(symptom.name)
                if not known or (known.run.setup_failed and not run.setup_failed):
                    symptom.other_tests = self.symptoms.keys()
                    self.symptoms[symptom.name] = symptom
                    fresh.append(symptom)
        self._runs.suspects = [symptom.test for symptom in self.symptoms.values() if symptom.test]
        return fresh

    def _lasts(self, symptom: Symptom) -> bool:
        """Whether a failure is there run after run. One that was confirmed on an earlier night needs no more runs."""
        before = self._before
        is_told = before.status == "never" or any(self._shows(each, symptom) for each in before.breaks)
        if could_not_start(symptom.run.result) and not before.green:
            return True
        if is_told and len(self._runs.made(self._base.commit)) == 1:
            return True
        was_flaky = any(flaky.test == symptom.name for flaky in before.flaky)
        return not self._proves_flaky(symptom, _RIGOUR_IF_EVER_FLAKY if was_flaky and not is_told else 1)

    def _proves_flaky(self, symptom: Symptom, rigour: int) -> bool:
        """Run the base again, and remember the test if it passes there too. A flaky `setup` is just tried again."""
        head = self._base.commit
        if steady_verdict(self._runs, head, symptom, rigour) != "flaky":
            return False
        if symptom.run.setup_failed or any(flaky.test == symptom.name for flaky in self.state.flaky):
            return True
        verdicts = [symptom.verdict(run) for run in self._runs.made(head)]
        flaky = FlakyTest(
            test=symptom.name,
            commit=head,
            failures=verdicts.count("red"),
            runs=len(verdicts) - verdicts.count("unknown"),
            excerpt=_excerpt([symptom]),
            new=True,
        )
        self.state = replace(self.state, flaky=[*self.state.flaky, flaky])
        return True

    def _look_for_green_run(self) -> None:
        head = self._base.commit
        most_runs = _RIGOUR_OF_BLAME * luck.runs_wanted(self._runs.first(head).result)
        any(run.is_green for run in islice(self._runs.series(head), most_runs))

    def _green_run(self) -> Run | None:
        return next((run for run in self._runs.made(self._base.commit) if run.is_green), None)

    def _record(self, steady: list[Symptom]) -> None:
        """Note what was seen on the base: the old breaks that remain, and one more for the failures that are new."""
        base = self._base
        breaks = [each for each in (self._what_remains(old, steady) for old in self._before.breaks) if each]
        fresh = [symptom for symptom in steady if not any(self._shows(each, symptom) for each in breaks)]
        if fresh:
            breaks.append(self._new_break(fresh))
        self.state = replace(
            self.state,
            branch=base.branch,
            commit=base.commit,
            seen=clock.now(),
            commands=self._commands,
            breaks=breaks if self.state.green else [],
            status="red" if self.state.green else "never",
            left=None,
        )

    def _what_remains(self, old: Break, steady: list[Symptom]) -> Break | None:
        """Return an earlier break as it is now, or None if it is over. It is hidden while its tests cannot run."""
        failing = [symptom for symptom in steady if self._shows(old, symptom)]
        if failing:
            now = replace(old, tests=_names(failing), cause=_cause(failing), excerpt=_excerpt(failing), hidden=False)
            return now if self._is_blame_still_right(old, failing[0]) else _unexplained(now, self._base.commit)
        made = self._runs.made(self._base.commit)
        passing = set().union(*(run.passing for run in made))
        if old.setup:
            is_over = not all(run.setup_failed for run in made)
        else:
            ran_all = any(run.result.is_whole and not _has_build_error(run) for run in made)
            is_over = bool(old.tests) and (ran_all or passing.issuperset(old.tests))
        if not (is_over or self._green_run()):
            return replace(old, hidden=True)
        built = {case.unit for run in made for case in run.result.cases if case.status == "passed"}
        lost = [test for test in old.tests if test not in passing and not any(u.startswith(test) for u in built)]
        if lost and old.entry:
            self.state = replace(self.state, lost=[*self.state.lost, old.entry])
        return None

    def _is_blame_still_right(self, old: Break, symptom: Symptom) -> bool:
        """Whether what was found out about a break holds for the base as it is now."""
        base = self._base
        before = self._before
        if before.commands != self._commands:
            return False
        if before.commit == base.commit:
            return True
        if not old.culprit or not before.commit or not base.holds(before.commit):
            return False
        if not old.tests and plain(old.cause) != plain(_cause([symptom])):
            return False
        return not Bisection(base.mirror.git, self._runs, symptom).was_green_between(before.commit, base.commit)

    def _new_break(self, symptoms: list[Symptom]) -> Break:
        return Break(
            tests=_names(symptoms),
            setup=symptoms[0].run.setup_failed,
            cause=_cause(symptoms),
            excerpt=_excerpt(symptoms),
            red_at=self._base.commit,
            since=clock.now(),
            new=True,
        )

    def _explain_breaks(self) -> None:
        """Search for culprits. Failures that turn out to have different ones become different breaks."""
        for _ in range(_MOST_SEARCHES):
            unsearched = [each for each in self.state.breaks if not (each.searched or each.hidden)]
            if not unsearched:
                return
            self._explain(unsearched[0])
        self.state = replace(self.state, breaks=[replace(each, searched=True) for each in self.state.breaks])

    def _explain(self, found: Break) -> None:
        symptoms = [symptom for symptom in self.symptoms.values() if self._shows(found, symptom)]
        rigour = 1 if found.setup else _RIGOUR_OF_BLAME
        symptoms = [symptom for symptom in symptoms if not self._proves_flaky(symptom, rigour)]
        explained = None
        alike = symptoms[:1]
        if symptoms:
            try:
                explained, alike = self._find_cause(found, symptoms)
            except FlakyInHistory:
                explained = None if self._proves_flaky(symptoms[0], _RIGOUR_IF_EVER_FLAKY) else found
        names = set(_names(alike))
        others = [symptom for symptom in symptoms[1:] if symptom.name not in names]
        breaks = [each for each in self.state.breaks if each is not found]
        if explained:
            explained = replace(explained, tests=_names(alike), cause=_cause(alike), excerpt=_excerpt(alike))
            _add_or_join(breaks, replace(explained, searched=True, good=None, new=True))
        if others:
            rest = self._new_break(others)
            breaks.append(rest if explained else replace(rest, entry=found.entry, covered=found.covered))
        self.state = replace(self.state, breaks=breaks)

    def _find_cause(self, found: Break, symptoms: list[Symptom]) -> tuple[Break, list[Symptom]]:
        """Return the break with the cause of its first symptom, and the symptoms that share that cause."""
        git = self._base.mirror.git
        runs = self._runs
        lead = symptoms[0]
        green = self.state.green if self.state.green and git.commit(self.state.green) else None
        if green and self._fails_where_it_passed(green, symptoms):
            return replace(found, outside=True), [each for each in symptoms if glance(runs, green, each) != "green"]
        search = Bisection(git, runs, lead)
        resumed = found.good if found.good and self._base.holds(found.good) else None
        try:
            culprit = search.find_culprit(resumed or green, self._base.commit)
        finally:
            found.good = search.latest_good or resumed
        if not culprit:
            return found, [lead, *(each for each in symptoms[1:] if _has_same_past(runs, lead, each))]
        at_culprit = runs.made(culprit)
        at_parent = runs.made(git.text("rev-parse", f"{culprit}^"))
        alike = [
            each
            for each in symptoms[1:]
            if any(each.verdict(run) == "red" for run in at_culprit)
            and not any(each.verdict(run) == "red" for run in at_parent)
        ]
        subject = one_line(self._base.mirror.message_of(culprit).partition("\n")[0])
        return replace(found, culprit=culprit, subject=subject), [lead, *alike]

    def _fails_where_it_passed(self, green: str, symptoms: list[Symptom]) -> bool:
        """Whether the first symptom is now on the last green commit too. Each learns what a run there is like."""
        then = self._runs.first(green)
        for symptom in symptoms:
            symptom.usual_lines = plain_lines(then) if then.is_green else set()
            symptom.is_new = symptom.test is not None and symptom.verdict(then) == "unknown"
            symptom.narrow = symptom.narrow and not symptom.is_new
        lead = symptoms[0]
        verdict = glance(self._runs, green, lead)
        if verdict == "red":
            if steady_verdict(self._runs, green, lead, 1 if lead.run.setup_failed else _RIGOUR_OF_BLAME) == "flaky":
                raise FlakyInHistory
            return True
        reruns = islice(self._runs.series(green), luck.runs_wanted(then.result))
        return verdict == "unknown" and not any(run.is_green for run in reruns)

    def _conclude(self) -> None:
        """Set the status. A failure that no commit caused is a fault of the set-up, unless `check` once passed."""
        state = self.state
        head = self._base.commit
        if self._green_run():
            self.state = replace(state, status="green", green=head, green_commands=self._commands, breaks=[], fault="")
            return
        why = self._runs.made(head)[-1].describe()
        shown = [each for each in state.breaks if not each.hidden]
        is_outside = bool(shown) and all(each.outside for each in shown)
        if not state.green or (is_outside and state.green_commands != self._commands):
            is_told = self._before.status == "never" and self._before.commands == self._commands
            fault = "" if is_told else f"`check` has never passed here, so look at the set-up: {why}"
            filed = [replace(each, hidden=True) for each in state.breaks if each.entry]  # None was seen mended.
            self.state = replace(state, status="never", breaks=filed, fault=fault)
        elif is_outside and shown[0].setup:
            fault = f"something outside changed: even at a commit that passed before, {why}"
            hidden = [each for each in state.breaks if each.hidden]
            self.state = replace(state, status="unknown", breaks=hidden, fault=fault)
        else:
            self.state = replace(state, status="red" if shown else "flaky", fault="")

    @staticmethod
    def _shows(known: Break, symptom: Symptom) -> bool:
        """Whether a symptom belongs to a break."""
        if symptom.test:
            return symptom.name in known.tests
        return not known.tests and known.setup == symptom.run.setup_failed


def _unexplained(old: Break, commit: str) -> Break:
    return replace(old, culprit=None, subject="", outside=False, searched=False, red_at=commit)


def _add_or_join(breaks: list[Break], new: Break) -> None:
    """Add a break. One that has no entry yet joins another that has the same cause."""
    for place, old in enumerate(breaks):
        is_same_cause = (old.culprit, old.outside) == (new.culprit, new.outside) and (new.culprit or new.outside)
        if is_same_cause and old.tests and new.tests and not (new.entry or old.hidden):
            breaks[place] = replace(old, tests=[*old.tests, *new.tests], new=True)
            return
    breaks.append(new)


def _has_same_past(runs: Runs, one: Symptom, other: Symptom) -> bool:
    """Whether no run so far tells two symptoms apart, so that a search for the second would end like the first."""
    return all(one.verdict(run) == other.verdict(run) for run in runs.all_made())


def _has_build_error(run: Run) -> bool:
    return any(case.is_build_error for case in run.failing.values())


def _names(symptoms: list[Symptom]) -> list[str]:
    return [symptom.name for symptom in symptoms if symptom.test]


def _cause(symptoms: list[Symptom]) -> str:
    """Return the clause with which the note and the entry's title say what fails."""
    first = symptoms[0]
    if not first.test:
        return one_line(first.run.describe())
    tests = [each.test for each in symptoms if each.test]
    one, several = (
        ("does not build or load", "do not build or load") if first.test.is_build_error else ("fails", "fail")
    )
    return f"{name_some(tests)} {one if len(tests) == 1 else several}"


def _excerpt(symptoms: list[Symptom]) -> str:
    result = symptoms[0].run.result
    tests = [symptom.test for symptom in symptoms if symptom.test]
    return excerpt(result._replace(reports=[RunnerReport(tests)]))
