"""Faults that the desk once had, each as an edit that puts it back into a copy of the source."""

from pathlib import Path
from typing import NamedTuple


class Regression(NamedTuple):
    name: str
    fault: str
    path: str
    old: str
    new: str

    def edited(self, source: Path) -> str:
        """Return the file's text with the fault in it. Raises LookupError if the edit no longer applies."""
        text = (source / self.path).read_text()
        if text.count(self.old) != 1:
            raise LookupError(f"{self.name}: {self.path} has this {text.count(self.old)} times, not once: {self.old}")
        return text.replace(self.old, self.new)


REGRESSIONS = [
    Regression(
        "harness",
        "work is judged by the tests as it has changed them",
        "drain/contract/trial.py",
        "self.parts.commit_with(product=True, tests=False, settings=False, whole_files=self.files_left_in_place)",
        "self.commit",
    ),
    Regression(
        "skipped",
        "work may skip a test that it breaks",
        "drain/contract/no_worse.py",
        "if regressions.skipped:",
        "if False:",
    ),
    Regression(
        "luck",
        "one lucky pass on the base ends a flaky test's review",
        "drain/reviews/endings.py",
        "not judge.observe(contract).why_red and not judge.why_green_proves_nothing(contract, Evidence())",
        "bool(contract.verify) or not judge.observe(contract).why_red",
    ),
    Regression(
        "unwatched",
        "a broken base goes unnoticed",
        "fleet/config/settings/projects.py",
        'return bool(self.check) and self.watch not in ("off", "false")',
        "return False",
    ),
    Regression(
        "chore",
        "a chore's refresh overwrites the owner's commit",
        "drain/reviews/refresh.py",
        "if tip and tip not in (review.tip, review.replaces):\n        return f",
        "if tip and tip not in (review.tip, review.replaces):\n        review.tip = tip\n    if False:\n        return f",
    ),
    Regression(
        "revert",
        "work that was merged and reverted is called merged",
        "drain/reviews/endings.py",
        'if found.state == "reverted":',
        "if False:",
    ),
    Regression(
        "comment",
        "one comment causes a revision every night",
        "drain/reviews/listening.py",
        " or heard & {(item.id, item.asks), (item.id, True)}:",
        ":",
    ),
    Regression(
        "clone",
        "cloning again drops the reviews that wait",
        "drain/reviews/local.py",
        "if recloned.needs_branch_again(base, review):",
        "if False:",
    ),
    Regression(
        "secret",
        "a password in a URL is no secret, unless the variable's name says so",
        "fleet/secrets/extract.py",
        "def _in_variable(name: str, value: str) -> Iterator[str]:\n",
        "def _in_variable(name: str, value: str) -> Iterator[str]:\n    if not is_secret_name(name):\n        return\n",
    ),
]
