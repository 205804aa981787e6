"""Taking back what a command wrote in a checkout, so that the next one starts from the same files."""

from fleet.disk import remove_tree, walk
from fleet.git.checkout import MOST_IGNORED, Checkout
from fleet.git.command import GitError
from fleet.git.work_size import TooLarge, WorkLimit

SETUP_TIMES = 16  # A `setup` may leave this many times the limit on work where git does not ignore it.


class RestorePoint:
    """A checkout's files as they stand now. `untouched_commit` is its commit, if nothing has run in it yet.

    Files go into the mirror on the way, so `limit` holds. Raises TooLarge if `setup` has left too much.
    """

    def __init__(self, checkout: Checkout, limit: WorkLimit, untouched_commit: str | None = None) -> None:
        self._checkout = checkout
        self._limit = limit
        for_setup = WorkLimit(limit.bytes * SETUP_TIMES, limit.files * SETUP_TIMES)
        self.tree = untouched_commit or checkout.snapshot(for_setup)
        self._ignored = frozenset() if untouched_commit else checkout.ignored_paths()
        repositories = [".git", *(f"{path}/.git" for path in checkout.extras.submodules)]
        self._unwatched = {f"{checkout.path}/{path.removesuffix('/')}" for path in (*repositories, *self._ignored)}
        self._fingerprint = self._take_fingerprint()
        self._extras = self._state_of_extras()

    def modified_paths(self) -> set[str]:
        """Return the files of `tree` that are no longer as they were. Raises GitError or OSError."""
        return set() if self._take_fingerprint() == self._fingerprint else self._checkout.modified_paths()

    def restore(self, *, keep_ignored: bool) -> bool:
        """Put the files back, and return whether that worked. With `keep_ignored`, new ignored files stay."""
        checkout = self._checkout
        try:
            if self._take_fingerprint() == self._fingerprint:  # Most commands write nothing, and git is slower.
                return True
            if self._state_of_extras() != self._extras:  # A snapshot does not hold them.
                return False
            checkout.reset_to(self.tree, self._limit)
            ignored = frozenset() if keep_ignored else checkout.ignored_paths()
            if len(ignored) == MOST_IGNORED:
                return False
            litter = ignored - self._ignored
            if litter:
                remove_tree(*(checkout.path / path for path in litter))
            self._fingerprint = self._take_fingerprint()
        except (GitError, OSError, TooLarge):
            return False
        return True

    def _state_of_extras(self) -> object:
        submodules = [self._take_fingerprint(path) for path in self._checkout.extras.submodules]
        return submodules, self._checkout.has_lfs_content()

    def _take_fingerprint(self, folder: str = "") -> object:
        """Return a value that changes with any file or folder, except `.git` and what was ignored from the start."""
        root = self._checkout.path / folder
        total = 0
        for path, status in walk(root, skip=self._unwatched.__contains__):
            if status is None:
                return object()  # It equals no other.
            total += hash(f"{path} {status.st_mode if path == str(root) else status.st_ctime_ns}")
        return total
