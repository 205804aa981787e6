"""The work that an entry holds: for a review, what would merge now, and all that has changed since it was judged."""

from contextlib import suppress
from typing import Literal

from msgspec import Struct

from brief.text import plural
from fleet.errors import DeskError
from fleet.git.base_branch import BaseBranch
from fleet.git.mirror import Mirror
from gate.model.entry import Entry, Review
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused
from gate.model.wording import name_first
from nightdesk.api.evidence.change import Change, Commits
from nightdesk.api.evidence.repository import Repository

WorkKind = Literal["review", "kept_work", "revising", "ended"]

_NOT_KNOWN = "This is the work as it was judged. Whether its branch or the base has moved since is not known."
_AS_FETCHED = "The branch and the base are as last fetched. What was pushed since is not known here."
_COMMITS_NAMED = 3


class Work(Struct):
    """An entry's change. `warnings` are reasons to look twice before answering, and `notes` are further facts."""

    kind: WorkKind
    heading: str
    change: Change
    branch: str | None = None
    url: str | None = None
    warnings: list[str] = []
    notes: list[str] = []


def find_work(repository: Repository, entry_file: EntryFile, merging: list[Entry]) -> Work | None:
    """Return the entry's work, if it holds any. `merging` are the entries of its branch that a merge would take."""
    entry = entry_file.entry
    review = entry.review or entry.revises or entry.kept_work
    if not review:
        return None
    listed = next((attempt.files for attempt in reversed(entry_file.body.attempts) if attempt.files), [])
    change = Change("work", repository, own_commits(review), listed)
    if not entry.is_open:
        return Work("ended", "The work, as it was judged", change, url=review.url)
    if entry.revises and not entry.review:
        return Work("revising", "The work that was sent back", change, review.branch, review.url)
    if entry.review:
        work = Work("review", "What would merge", change, review.branch, review.url)
    else:
        work = Work("kept_work", "The kept work of its last failed try", change)
    commits = _MergePreview(repository, review, merging or [entry], work).find_commits()
    work.change = Change("work", repository, commits, listed)
    return work


def own_commits(review: Review) -> Commits:
    """Return the ends of one entry's work. Repairs share a branch, and each is one commit on it."""
    return Commits(f"{review.commit}^" if review.repaired else review.base, review.commit)


class _MergePreview:
    """Finds what merging a review would change now, and adds to `work` what the owner should know of it."""

    def __init__(self, repository: Repository, review: Review, entries: list[Entry], work: Work) -> None:
        self._repository = repository
        self._review = review
        self._entries = entries
        self._work = work

    def find_commits(self) -> Commits:
        repository = self._repository
        review = self._review
        if repository.problem:
            self._work.warnings.append(repository.problem)
        if self._work.kind == "review" and review.needs_approval:
            self._work.notes.append("Its branch is not pushed until you approve it.")
        with suppress(DeskError, OSError):
            base = repository.base(pushed=review.pushed)
            if repository.mirror and base:
                tip = self._find_tip(repository.mirror, base)
                return self._merge(repository.mirror, base, tip)
        self._work.notes.append(_NOT_KNOWN)
        return Commits(review.base, review.tip)

    def _find_tip(self, mirror: Mirror, base: BaseBranch) -> str:
        review = self._review
        if self._work.kind == "kept_work":
            return review.tip
        tip = self._repository.branch_tip(review) if review.published else review.tip
        if review.pushed and review.published:
            self._work.notes.append(_AS_FETCHED)
            self._note_unpushed(mirror, tip or review.tip)
        elif not tip:
            self._work.warnings.append(f"The branch {review.branch} is gone. This is the work as it was judged.")
        if tip and tip != review.tip:
            self._warn_of_move(mirror, base, tip)
            return tip
        return self._without_other_repairs(mirror, base)

    def _note_unpushed(self, mirror: Mirror, tip: str) -> None:
        owners = self._repository.unpushed_tip(self._review)
        if owners and not mirror.contains(tip, owners):
            self._work.notes.append("Your clone has unpushed commits on this branch. They are left out.")

    def _warn_of_move(self, mirror: Mirror, base: BaseBranch, tip: str) -> None:
        options = ("-z", "--reverse", "--format=%h “%s” by %an")
        added = mirror.git.names("log", *options, tip, f"^{self._review.tip}", f"^{base.commit}", "--")
        if added and mirror.contains(tip, self._review.tip):
            named = self._repository.mask.text(name_first(added, _COMMITS_NAMED))
            how = f"It has {plural(len(added), 'commit')} that the desk has not judged: {named}."
        else:
            how = "It was rebased, amended or reset."
        self._work.warnings.append(
            f"The branch has moved since it was verified. {how} "
            "The change shown is the branch's as it is now, and the desk will not merge it: that is left to you."
        )

    def _without_other_repairs(self, mirror: Mirror, base: BaseBranch) -> str:
        from drain.reviews import chosen_repairs  # It loads the judge, which doubles the time of `show`.

        review = self._review
        try:
            tip = chosen_repairs.tip_with_only(mirror, review, self._entries, base.commit, mirror.commit_tree)
        except Refused:
            self._work.warnings.append("It builds on another repair on its branch, and cannot merge without that.")
            return review.tip
        if tip == review.tip:
            return tip
        if review.pushed:
            self._work.warnings.append(
                "The branch also holds a repair that is no longer wanted, so the desk will not merge it. "
                "The next night does the rest again."
            )
            return review.tip
        self._work.notes.append("Repairs on this branch that are merged, set aside or no longer wanted are left out.")
        return tip

    def _merge(self, mirror: Mirror, base: BaseBranch, tip: str) -> Commits:
        review = self._review
        if base.commit == review.base and tip == review.tip:
            return Commits(base.commit, tip)
        tree = mirror.merged_tree(base.commit, tip)
        if not tree:
            self._work.warnings.append(f"It now conflicts with {base.name}, so it cannot merge as it is.")
            return Commits(mirror.merge_base(base.commit, tip) or review.base, tip)
        if tree == mirror.tree_of(base.commit):
            self._work.warnings.append(f"Merging it would change nothing: {base.name} has had this work already.")
            self._work.heading = "The work, as it was judged"
            return own_commits(review)
        if not mirror.contains(base.commit, review.base) and mirror.contains(tip, review.base):
            self._work.warnings.append(f"It holds commits that {base.name} no longer has, so it cannot merge as it is.")
        elif base.commit != review.base:
            self._work.notes.append(f"{base.name} has moved since it was judged. This is the change on top of it.")
        return Commits(base.commit, tree)
