"""Faults that the desk must not have again, each as the edits that put it back into a copy of the source."""

from pathlib import Path
from typing import NamedTuple


class Regression(NamedTuple):
    """`edits` gives what takes the place of each passage, which the file at `path` must have exactly once.

    `seed` is that of a short story in which the fault can show.
    """

    name: str
    fault: str
    path: str
    edits: dict[str, str]
    seed: int = 1

    def edited(self, source: Path) -> str:
        """Return the file's text with the fault in it. Raises LookupError if an edit no longer applies."""
        text = (source / self.path).read_text()
        for old, new in self.edits.items():
            if text.count(old) != 1:
                raise LookupError(f"{self.name}: {self.path} has this {text.count(old)} times, not once: {old}")
            text = text.replace(old, new)
        return text


REGRESSIONS = [
    Regression(
        "harness",
        "work is judged by the tests as it has changed them",
        "drain/contract/trial.py",
        {"product=True, tests=False, settings=False,": "product=True, tests=True, settings=True,"},
    ),
    Regression(
        "skipped",
        "work may skip a test that it breaks",
        "drain/contract/no_worse.py",
        {"if regressions.skipped:": "if False:"},
    ),
    Regression(
        "luck",
        "one lucky pass on the base ends a flaky test's review",
        "drain/reviews/endings.py",
        {"return not judge.observe(contract)": "return bool(contract.verify) or not judge.observe(contract)"},
    ),
    Regression(
        "unwatched",
        "a broken base goes unnoticed",
        "fleet/config/settings/projects.py",
        {'return bool(self.check) and self.watch not in ("off", "false")': "return False"},
    ),
    Regression(
        "chore",
        "a chore's refresh overwrites the owner's commit",
        "drain/reviews/refresh.py",
        {
            "if tip and tip not in (review.tip, review.replaces):": "if False:",
            "replaces=old.tip if": "replaces=find_tip(base, old) if",
        },
    ),
    Regression(
        "revert",
        "work that was merged and reverted is called merged",
        "drain/reviews/endings.py",
        {'if found.state == "reverted":': "if False:"},
    ),
    Regression(
        "superseded",
        "someone else's fix is called a merged review",
        "drain/reviews/endings.py",
        {"reconciling.close_as_superseded": "reconciling.close_as_merged"},
        seed=4,
    ),
    Regression(
        "twice",
        "the same `add` twice files two tasks",
        "gate/verbs/adding.py",
        {"None if draft.id else repeats.find(entry_file)": "None"},
    ),
    Regression(
        "comment",
        "one comment causes a revision every night",
        "drain/reviews/listening.py",
        {" or heard & {(item.id, item.asks), (item.id, True)}:": ":"},
    ),
    Regression(
        "clone",
        "cloning again drops the reviews that wait",
        "drain/reviews/local.py",
        {"if recloned.needs_branch_again(base, review):": "if False:"},
    ),
    Regression(
        "secret",
        "a password in a URL is no secret, unless the variable's name says so",
        "fleet/secrets/extract.py",
        {"in sorted(variables.items()):": "in sorted(each for each in variables.items() if is_secret_name(each[0])):"},
    ),
    Regression(
        "unnamed",
        "the note only counts a review from its second morning",
        "brief/length_limit.py",
        {"getattr(facts, field)[:": '[x for x in getattr(facts, field) if field != "reviews" or x.new][:'},
    ),
]
