"""Tells a missing path that was restored from history from one that was written anew."""

from lenses.dead_path.paths import is_within
from lenses.readers.earlier_versions import earlier_versions
from lenses.view import CommitView

_MAX_FILES = 500


def is_restored(before: CommitView, after: CommitView, target: str) -> bool:
    """Whether `target`, a file or a folder, holds only what it held at some time before the work."""
    files = [path for path in after.files if is_within(path, target)]
    if not files or len(files) > _MAX_FILES:
        return False
    versions = earlier_versions(before.git, before.commit, files)
    return all(after.files[path].oid in versions[path] for path in files)
