"""The one judge. A child's work, a repair, `finish`, a merge and a base that turned green are all judged here."""

from collections.abc import Sequence

from drain.contract import bounds, luck
from drain.contract.commands import verify_of
from drain.contract.kinds import KINDS, lens
from drain.contract.luck import Repeater
from drain.contract.model import Baseline, Contract, Evidence, WorkFails
from drain.contract.no_worse import Comparison, require_no_worse
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.harness.signs import find_signs
from drain.results.compare import not_seen_to_pass
from drain.results.explain import could_not_start, describe_failure, name_files
from drain.results.model import SuiteResult
from drain.workspace.errors import SetupFails, Unavailable, UnfitContract
from drain.workspace.workspace import DeskWorkspace
from fleet.git import leaks
from fleet.git.work_size import TooLarge, require_small_change, require_small_history
from fleet.secrets.mask import mask_of
from gate.model.entry_file import has_new_contract


class RedCheck(UnfitContract):
    """The contract can be judged only where the project's `check` is green, and it is not."""


class Judge:
    """Judges commits of one project in one workspace. Work that fails raises WorkFails, with its evidence filled in."""

    def __init__(self, workspace: DeskWorkspace) -> None:
        self._workspace = workspace
        self._base = workspace.base
        self._suites = Suites(workspace)

    def observe(self, contract: Contract, commit: str | None = None) -> Baseline:
        """See whether the contract is red on the base, or on another commit that no try made."""
        commit = commit or self._base.commit
        self._suites.trusted.add(commit)
        if contract.kind == "measure" and self._base.project.check and not self._check_before(commit).ended.ok:
            raise RedCheck(f"a measured chore needs a green check, and that is red at {commit[:10]}")
        return KINDS[contract.kind].observe(self._workspace, self._suites, contract, commit)

    def run_once(self, contract: Contract) -> SuiteResult:
        """Run the contract's `verify` on the base once, and draw no conclusion."""
        return self._suites.run(self._base.commit, "verify", verify_of(self._workspace.context, contract))

    def prepare_for_child(self) -> SuiteResult | None:
        """Run `check` on the base, so that no child is paid where it cannot start, and leave that checkout."""
        result = self._check_before(self._base.commit) if self._base.project.check else None
        self._suites.leave()
        return result

    def leave_checkout(self) -> None:
        """Remove the judge's checkout. Call this before anything else runs the project's `setup`."""
        self._suites.leave()

    def judge_work(
        self, contract: Contract, baseline: Baseline, commit: str, evidence: Evidence, *, with_check: bool = True
    ) -> None:
        """Judge the work from the baseline's commit to `commit`. It becomes a review unless this raises."""
        start = baseline.commit
        self.require_small(start, commit)
        evidence.files = list(self._base.mirror.changes(start, commit))
        self._require_allowed(contract, start, commit)
        self._judge(contract, baseline, commit, evidence, with_check=with_check)

    def require_in_bounds(self, contract: Contract, start: str, commit: str) -> None:
        """Refuse work that is too large, holds a secret, or changes files which it may not. This runs nothing."""
        self.require_small(start, commit)
        self._require_allowed(contract, start, commit)

    def require_small(self, start: str, commit: str) -> None:
        """Refuse work that is too large. No file is read."""
        git = self._base.mirror.git
        try:
            require_small_change(git, start, commit, self._workspace.work_limit)
            require_small_history(git, [commit], start, self._workspace.work_limit)
        except TooLarge as error:
            raise WorkFails(f"it has {error}") from None

    def _require_allowed(self, contract: Contract, start: str, commit: str) -> None:
        problem = self.find_leak(start, commit) or bounds.why_out_of_bounds(self._base, contract, start, commit)
        if problem:
            raise WorkFails(problem)

    def find_leak(self, start: str, commit: str) -> str | None:
        """Return which secret the work from `start` to `commit` wrote where, or None."""
        mask = mask_of(self._workspace.context.home)
        return leaks.find_leak(self._base.mirror.git, mask, commit, [start, self._base.commit])

    def judge_check(self, contract: Contract, start: str, commit: str, evidence: Evidence) -> None:
        """Judge only whether the project's `check` is no worse on `commit` than on `start`."""
        self._require_check_no_worse(self._trial(contract, start, commit, evidence))

    def why_green_proves_nothing(self, contract: Contract, evidence: Evidence) -> str | None:
        """Return why a contract that is green on the base does not show its entry to be done, or None if it does.

        What has come onto the base since the contract was red is judged like any other work.
        """
        entry = contract.entry
        base = self._base
        here = base.commit[:10]
        if contract.kind in ("lens", "measure") or entry.check_only:
            return None
        if not entry.red_at:
            return f"its verify passes before any work, at {here}, so it proves nothing"
        if not base.mirror.git.commit(entry.red_at):
            return f"its verify passes at {here}, and the commit at which it was red is gone"
        is_same = base.mirror.tree_of(entry.red_at) == base.mirror.tree_of(base.commit)
        try:
            baseline = None if is_same else self._observe_past(contract, entry.red_at)
        except WorkFails as failure:
            return f"its verify passes at {here}, and can no longer be run at {entry.red_at[:10]}: {failure}"
        if not baseline or not baseline.why_red:
            evidence.repeat_runs = entry.repeat_runs or luck.FEWEST_REPEAT_RUNS
            return f"its verify was red at {entry.red_at[:10]} and now passes there: it is flaky, or needs the outside"
        try:
            self._judge(contract, baseline, base.commit, evidence, with_check=True)
        except WorkFails as failure:
            return f"its verify passes at {here}, but going by the changes since {entry.red_at[:10]}, {failure}"
        if evidence.flags:
            return (
                f"its verify passes at {here}, but going by the changes since {entry.red_at[:10]}, {evidence.flags[0]}"
            )
        return None

    def base_passes_tests_of(self, contract: Contract, start: str, commit: str) -> bool:
        """Whether the tests of some work, which fail on the code that it started from, pass on the base's code."""
        command = verify_of(self._workspace.context, contract)
        parts = self._trial(contract, start, commit, Evidence()).parts
        only_tests = parts.commit_with(product=False, tests=True, settings=False)
        on_base = self._base.mirror.merge(self._base.commit, only_tests, "The work's tests on the base")
        if not on_base:
            return False
        green = self._suites.run(on_base, "verify", command)
        if not luck.is_green(green):
            return False
        if Repeater(self._suites, command, (), narrow=False).greens_in_a_row(on_base, seen=1).spoiler:
            return False
        red = self._suites.run(only_tests, "verify", command)
        return not red.ended.ok and not not_seen_to_pass(red.failures, red, green)

    def judge_merge(self, contracts: Sequence[Contract], merged: str, evidence: Evidence) -> None:
        """Judge what the base would become. A contract that is green on the base already need only stay so."""
        start = self._base.commit
        for contract in contracts:
            if contract.kind == "lens":
                lens.judge_merge(self._trial(contract, start, merged, evidence))
                continue
            if contract.kind == "run" and has_new_contract(contract.entry):
                raise WorkFails("its command has changed since it made this work")
            if contract.kind == "run":
                continue
            baseline = self.observe(contract)
            if baseline.why_red:
                self._judge(contract, baseline, merged, evidence, with_check=True)
                return
            if contract.verify:
                self._require_still_green(self._trial(contract, start, merged, evidence), baseline)
        self.judge_check(contracts[0], start, merged, evidence)

    def judge_waived_merge(self, contract: Contract, work: str, merged: str) -> None:
        """Judge the merge of work that the owner approved as it is: `check` is no worse than on the base, or on it."""
        try:
            self.judge_check(contract, self._base.commit, merged, Evidence())
        except WorkFails:
            self.judge_check(contract, work, merged, Evidence())

    def _observe_past(self, contract: Contract, commit: str) -> Baseline:
        """As `observe`, on a former commit of the base. Raises WorkFails if only there the contract cannot run."""
        try:
            return KINDS[contract.kind].observe(self._workspace, self._suites, contract, commit)
        except UnfitContract as error:
            raise WorkFails(str(error)) from None

    def _judge(
        self, contract: Contract, baseline: Baseline, commit: str, evidence: Evidence, *, with_check: bool
    ) -> None:
        trial = self._trial(contract, baseline.commit, commit, evidence)
        if with_check and self._base.project.check and not self._is_check_barred(contract):
            self._check_before_work(contract, baseline.commit)
        try:
            KINDS[contract.kind].judge(trial, baseline)
            if with_check:
                self._require_check_no_worse(trial)
            if contract.verify:
                self._weigh_signs(trial)
                self._flag_rewritten_harness(trial, contract.verify)
        except WorkFails:
            self._workspace.require_space()  # A full disk fails any work.
            raise
        if evidence.flags and (contract.verify or with_check):
            # The owner reads the changed expectations first.
            evidence.files.sort(key=lambda path: path not in trial.parts.edited_tests)

    def _trial(self, contract: Contract, start: str, commit: str, evidence: Evidence) -> Trial:
        return Trial(self._workspace, self._suites, contract, start=start, commit=commit, evidence=evidence)

    def _require_check_no_worse(self, trial: Trial) -> None:
        check = self._base.project.check
        if not check:
            return
        if self._is_check_barred(trial.contract):
            trial.evidence.flag("check was not run, since there is no sandbox")
            return
        before = self._check_before_work(trial.contract, trial.start)
        if not before:
            self._require_check_green(trial, check)
            return
        if before.ended.ok or before.failures:  # No lint made it red, so it needs none of the work's tests.
            trial.linted_files = []
        after = require_no_worse(trial, Comparison("check", check, before, must_exit_0=before.ended.ok))
        trial.evidence.check = "passed" if after.ended.ok else "no_worse"

    def _require_check_green(self, trial: Trial, check: str) -> None:
        """Judge work that mends `setup`. With no earlier run to compare with, `check` must simply pass."""
        after = self._suites.first_run(trial.commit, "check", check)
        if not after.ended.ok:
            trial.fail(f"check {describe_failure(after)}", after)
        trial.evidence.flag("setup fails without this change, so check passes but was compared with nothing")
        trial.evidence.check = "passed"

    def _check_before_work(self, contract: Contract, commit: str) -> SuiteResult | None:
        """As `_check_before`, but None if `setup` fails before a chore, which may mend it, as by syncing a lock."""
        try:
            return self._check_before(commit)
        except SetupFails:
            if contract.kind != "run":
                raise
            return None

    def _is_check_barred(self, contract: Contract) -> bool:
        """Whether a lens's work must be judged by the lens alone, which unlike `check` needs no sandbox."""
        return contract.kind == "lens" and self._workspace.sandbox.refusal() is not None

    def _check_before(self, commit: str) -> SuiteResult:
        """Return the run of `check` on the commit that work starts from. That of the base serves the whole run."""
        project = self._base.project
        assert project.check
        known = self._workspace.context.base_checks
        known_commit, result = known.get(project.name, ("", None))
        if known_commit != commit or self._suites.has_run(commit, project.check):
            result = self._suites.first_run(commit, "check", project.check)
        assert isinstance(result, SuiteResult)
        if commit == self._base.commit:
            if could_not_start(result):
                raise Unavailable(f"check cannot start on {self._base.branch}: it {describe_failure(result)}")
            known[project.name] = (commit, result)
        return result

    def _require_still_green(self, trial: Trial, baseline: Baseline) -> None:
        assert baseline.result
        command = verify_of(self._workspace.context, trial.contract)
        after = require_no_worse(trial, Comparison("verify", command, baseline.result, must_exit_0=True))
        spoiler = Repeater(self._suites, command, (), narrow=False).greens_in_a_row(trial.commit, seen=1).spoiler
        for result in (after, spoiler):
            if result and not luck.is_green(result):
                trial.fail(f"verify {describe_failure(result)}", result)

    def _weigh_signs(self, trial: Trial) -> None:
        """Refuse or flag a change to the product that looks aimed at the tests."""
        product = trial.parts.commit_with(product=True, tests=False, settings=False)
        fixed = {case.id: case.file or case.unit for case in trial.fixed}
        for sign in find_signs(self._workspace, trial.start, product, trial.commit, fixed):
            if sign.conclusive:
                trial.fail(f"{sign.text}, so the tests pass for a reason that lies in the harness")
            trial.evidence.flag(sign.text)

    def _flag_rewritten_harness(self, trial: Trial, verify: str) -> None:
        """Flag work that changes the harness while it is built or run, where no diff shows it."""
        paths = self._suites.files_written(trial.commit, verify) - self._suites.files_written(trial.start, verify)
        rewritten = trial.parts.untouched_harness(paths)
        if rewritten:
            trial.evidence.flag(f"building or running it rewrites {name_files(rewritten)}, which the base leaves alone")
