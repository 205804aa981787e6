"""Whether a change is on a branch, however it got there: by a merge, a squash, a rebase or a cherry-pick."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

from fleet.git.command import Git

_LITERAL_PATHS = {"GIT_LITERAL_PATHSPECS": "1"}
_REVERTED_COMMIT = re.compile(r"^This reverts commit ([0-9a-f]{7,})", re.MULTILINE)
# A fixed identity and date give a scratch commit the same id each time, so that repeated questions store nothing new.
_SCRATCH_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "nightdesk"), ("EMAIL", "nightdesk@localhost"), ("DATE", "@1000000000 +0000"))
}


class Presence(NamedTuple):
    """What became of a change that reached a branch. `commit` brought it there, or took it out again."""

    state: Literal["intact", "edited", "reverted"]
    commit: str


class _Commit(NamedTuple):
    id: str
    authorship: str  # the author, the author's date and the subject, which a rebase or a cherry-pick keeps
    message: str


class Change:
    """The difference between the commit `start` and its descendant `end`."""

    def __init__(self, git: Git, start: str, end: str) -> None:
        self._git = git
        self._start = start
        self._end = end

    def find_on(self, tip: str, *, since: str) -> Presence | None:
        """Return what became of the change in the history from `since` to `tip`, or None if it never got there."""
        steps = [commit.id for commit in self._log("--first-parent", tip, f"^{since}")]
        is_merged = self._contains(tip, self._end)
        if not steps and not is_merged:
            return None
        commits = self._log("--full-history", tip, f"^{since}")
        carriers = [commit.id for commit in commits if self._is_copy(commit)]
        if is_merged:
            carriers.append(self._end)
        found = None
        for step in dict.fromkeys([*steps, tip]):
            arrived = [carrier for carrier in carriers if self._contains(step, carrier)]
            carriers = [carrier for carrier in carriers if carrier not in arrived]
            # History from before `since` may look like the change, as when the change takes a bad commit back.
            may_match = bool(found or arrived) or step == tip or self._contains(step, since)
            if may_match and self.is_in(step):
                found = Presence("intact", found.commit if found and found.state != "reverted" else step)
            elif found and found.state == "reverted" and not arrived:
                continue
            elif found and (self.is_absent_from(step) or self._reverts(step, found.commit)):
                found = Presence("reverted", step)
            elif found:
                found = Presence("edited", found.commit)
            elif arrived and not self.is_absent_from(step):
                found = Presence("edited", step)
            elif self._end in arrived:
                found = Presence("reverted", step)
        return found

    def is_in(self, commit: str) -> bool:
        """Whether `commit` has all of the change, so that applying it there would do nothing."""
        if self._paths.isdisjoint(self._differing_paths(self._end, commit)):
            return True
        return self._changes_nothing(commit, before=self._start, after=self._end)

    def is_absent_from(self, commit: str) -> bool:
        """Whether `commit` has none of the change, so that reverting it there would do nothing."""
        return bool(self._paths) and self._changes_nothing(commit, before=self._end, after=self._start)

    @cached_property
    def _paths(self) -> frozenset[str]:
        return frozenset(self._differing_paths(self._start, self._end))

    @cached_property
    def _authorship(self) -> str:
        return self._git.text("log", "-1", "--format=%ae %at %s", self._end, "--")

    def _differing_paths(self, one: str, other: str) -> list[str]:
        return self._git.names("diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other)

    def _log(self, option: str, *revisions: str) -> list[_Commit]:
        """Return the commits that touch the change's files, oldest first."""
        paths = [path for path in sorted(self._paths) if "\n" not in path]  # git reads one from each line.
        request = "\n".join([*revisions, "--", *paths, ""]).encode(errors="surrogateescape")
        options = (option, "--topo-order", "--reverse", "-z", "--format=%H%n%ae %at %s%n%B", "--stdin")
        listing = self._git.text("log", *options, stdin=request, env=_LITERAL_PATHS)
        return [_Commit(*record.split("\n", 2)) for record in listing.split("\0") if record]

    def _is_copy(self, commit: _Commit) -> bool:
        """Whether a commit was made from the change's last. A squash and `cherry-pick -x` name it in their message."""
        if commit.id == self._end:
            return False
        naming = rf"^(\(cherry picked from )?commit {self._end}"
        return commit.authorship == self._authorship or bool(re.search(naming, commit.message, re.MULTILINE))

    def _reverts(self, commit: str, arrival: str) -> bool:
        """Whether a commit says that it reverts the change. After a conflict, its content may not show that."""
        message = self._git.text("log", "-1", "--format=%B", commit, "--")
        return any(arrival.startswith(id) or self._end.startswith(id) for id in _REVERTED_COMMIT.findall(message))

    def _contains(self, commit: str, ancestor: str) -> bool:
        return self._git.holds("merge-base", "--is-ancestor", ancestor, commit)

    def _changes_nothing(self, commit: str, *, before: str, after: str) -> bool:
        """Whether applying the difference from `before` to `after` leaves `commit` as it is. It follows renames."""
        # Before git 2.40, merge-tree takes no merge base, so both sides are made children of it.
        ours = self._scratch_commit(commit, parent=before)
        theirs = self._scratch_commit(after, parent=before)
        merge = self._git.run("merge-tree", "--write-tree", "--no-messages", ours, theirs, ok=(0, 1))
        if merge.returncode:
            return False
        return merge.stdout.decode().strip() == self._git.text("rev-parse", f"{commit}^{{tree}}")

    def _scratch_commit(self, content: str, *, parent: str) -> str:
        tree = f"{content}^{{tree}}"
        return self._git.text("commit-tree", "--no-gpg-sign", "-p", parent, "-m", "-", tree, env=_SCRATCH_IDENTITY)


def find_new_path(git: Git, tip: str, path: str) -> str | None:
    """Return where a file that `tip` lacks was moved to. None if it is there, was deleted, or git cannot tell."""
    if git.text("ls-tree", tip, "--", path, env=_LITERAL_PATHS):
        return None
    removal = git.text("log", "-1", "--format=%H", tip, "--", path, env=_LITERAL_PATHS)
    if not removal:
        return None
    options = ("-r", "-z", "-M", "--diff-filter=R", "--name-status", "--no-commit-id")
    renames = git.run("diff-tree", *options, removal, ok=(0, 128))  # A partial clone may lack the blobs to compare.
    fields = renames.stdout.decode(errors="surrogateescape").split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=False)).get(path)
