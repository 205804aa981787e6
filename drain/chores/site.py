"""Running a chore's command or recipe in fresh checkouts of the base, and taking what it changed."""

from drain.chores.recipes import RECIPES
from drain.chores.recipes.interface import ChoreResult
from drain.contract.judge import Judge
from drain.contract.model import Contract, Evidence, WorkFails
from drain.locks.site import CommitSite
from drain.results.explain import last_lines
from drain.workspace.errors import OverLimit, StepFailed
from drain.workspace.workspace import DeskWorkspace
from fleet.config.settings import Chore
from fleet.git.checkout import Checkout
from fleet.git.work_size import TooLarge


class Site(CommitSite):
    """One run of a chore in one project. `ChoreSite` describes the methods that a recipe calls."""

    def __init__(self, workspace: DeskWorkspace, chore: Chore, judge: Judge, contract: Contract) -> None:
        super().__init__(workspace, workspace.base.commit, "chore")
        self.chore = chore
        self._base = workspace.base
        self._judge = judge
        self._contract = contract

    def do_chore(self) -> ChoreResult:
        """Run the recipe or the command. Raises StepFailed."""
        try:
            if self.chore.recipe:
                return RECIPES[self.chore.recipe].run(self)
            assert self.chore.run
            checkout = self.checkout()
            ended = self.run(self.chore.run, checkout)
            if not ended.ok:
                raise StepFailed(f"its command {ended}", last_lines(ended.tail))
            return ChoreResult(self.changed_tree(checkout))
        except OverLimit as error:
            raise StepFailed(f"its command {error}") from None
        except TooLarge as error:
            raise StepFailed(f"it left {error}") from None
        finally:
            self.view.close()

    def checkout(self, *, set_up: bool = True, tree: str | None = None) -> Checkout:
        self._judge.leave_checkout()
        return super().checkout(set_up=set_up, tree=tree)

    def why_worse(self, tree: str) -> str | None:
        commit = self.commit_of(tree)
        project = self._base.project
        try:
            if project.check:
                self._judge.judge_check(self._contract, self._base.commit, commit, Evidence())
            elif project.setup:
                self.workspace.discard(self.checkout(tree=tree))
        except (WorkFails, StepFailed) as failure:
            return str(failure)
        return None
