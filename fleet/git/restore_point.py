"""Taking back what a command wrote in a checkout, so that the next one starts from the same files."""

import os

from fleet.disk import remove_tree
from fleet.git.checkout import Checkout
from fleet.git.command import GitError


class RestorePoint:
    """A checkout's files as they stand now. `untouched_commit` is its commit, if nothing has run in it yet."""

    def __init__(self, checkout: Checkout, untouched_commit: str | None = None) -> None:
        self._checkout = checkout
        self._tree = untouched_commit or checkout.snapshot()
        self._ignored = frozenset() if untouched_commit else checkout.ignored_paths()
        self._statuses = self._file_statuses()

    def present_tree(self) -> str:
        """Return a tree or a commit that has the files as they are now. Raises GitError or OSError."""
        return self._tree if self._file_statuses() == self._statuses else self._checkout.snapshot()

    def restore(self, *, keep_ignored: bool) -> bool:
        """Put the files back, and return whether that worked. With `keep_ignored`, new ignored files stay."""
        checkout = self._checkout
        try:
            if self._file_statuses() == self._statuses:  # Most commands write nothing, and this is quicker than git.
                return True
            checkout.reset_to(self._tree)
            litter = frozenset() if keep_ignored else checkout.ignored_paths() - self._ignored
            if litter:
                remove_tree(*(checkout.path / path for path in litter))
            self._statuses = self._file_statuses()
        except (GitError, OSError):
            return False
        return True

    def _file_statuses(self) -> dict[str, int]:
        """Return when each file or folder last changed, leaving out `.git` and what was ignored from the start."""
        statuses = {}
        folders = [""]
        for folder in folders:  # The list grows as it is walked.
            with os.scandir(self._checkout.path / folder) as entries:
                for entry in entries:
                    is_folder = entry.is_dir(follow_symlinks=False)
                    path = f"{folder}{entry.name}/" if is_folder else f"{folder}{entry.name}"
                    if path == ".git/" or path in self._ignored:
                        continue
                    statuses[path] = entry.stat(follow_symlinks=False).st_ctime_ns
                    if is_folder:
                        folders.append(path)
        return statuses
