"""Finding and parsing the lock files of a commit, with the files that belong to each."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping

from lenses.advisory.model import LockContents, LockFile, LockFormat
from lenses.readers.vendored import is_sample, is_vendored
from lenses.view import CommitView


def locks_in(view: CommitView) -> list[LockFile]:
    """Return the project's own lock files, parsed. The result is cached for the commit."""
    return view.remembered(_find_locks, list[LockFile])


def _find_locks(view: CommitView) -> list[LockFile]:
    from lenses.advisory import followers
    from lenses.advisory.formats import FORMATS  # Not needed once the commit's locks are cached.

    locks = _read_locks(view, _paths_by_format(view, FORMATS), FORMATS)
    added = locks
    while added:  # A file that `-r` or `-c` names may have any name.
        named = {path for lock in added for path in followers.included_paths(lock)}
        unread = named.intersection(view.files) - {lock.path for lock in locks}
        paths = sorted(path for path in unread if view.files[path].regular and _is_projects_own(view, path))
        added = _read_locks(view, {followers.REQUIREMENTS: paths}, FORMATS) if paths else []
        locks = locks + added
    followers.link(view, locks)
    return locks


def _read_locks(
    view: CommitView, by_format: Mapping[str, list[str]], formats: Mapping[str, LockFormat]
) -> list[LockFile]:
    locks = []
    for name, paths in by_format.items():
        lock_format = formats[name]
        manifests = _manifests_by_folder(view, lock_format.manifests, {posixpath.dirname(path) for path in paths})
        for path, parsed in view.parsed(paths, lock_format.parse, LockContents).items():
            contents = parsed if isinstance(parsed, LockContents) else LockContents(problem=parsed.reason)
            folder = posixpath.dirname(path)
            companions = _companions(view, folder, lock_format)
            sources = manifests[folder]
            if lock_format.find_sources and contents.generated:
                sources = lock_format.find_sources(view, path)
            lock = LockFile(
                path=path,
                format=name,
                contents=contents,
                manifests=sources,
                companions=companions,
                has_symlink=any(other in view.symlinks for other in (*manifests[folder], *companions)),
            )
            locks.append(lock)
    return locks


def _paths_by_format(view: CommitView, formats: Mapping[str, LockFormat]) -> dict[str, list[str]]:
    """Return the paths of the project's own lock files, by the name of their format."""
    # One pattern for all the formats, since it is tried on every file. The group that matches tells the format.
    names_by_group = {f"format{number}": name for number, name in enumerate(formats)}
    alternatives = [f"(?P<{group}>{formats[name].path_pattern})" for group, name in names_by_group.items()]
    any_lock = re.compile(rf"(?:^|/)(?:{'|'.join(alternatives)})\Z")
    paths = defaultdict(list)
    for path, file in view.files.items():
        match = any_lock.search(path)
        if match and match.lastgroup and file.regular and _is_projects_own(view, path):
            paths[names_by_group[match.lastgroup]].append(path)
    return paths


def _is_projects_own(view: CommitView, path: str) -> bool:
    return not (is_vendored(path) or is_sample(path) or view.patterns.marked(path, "linguist-vendored"))


def own_files_named(view: CommitView, names: frozenset[str]) -> list[str]:
    named = [path for path in view.files if path.rpartition("/")[2] in names]
    return [path for path in named if view.files[path].regular and _is_projects_own(view, path)]


def _companions(view: CommitView, folder: str, lock_format: LockFormat) -> list[str]:
    """Return the paths beside a lock file that an upgrade reads, changes or creates."""
    created = [posixpath.join(folder, name) for name in lock_format.created_companions]
    optional = [posixpath.join(folder, name) for name in lock_format.companions]
    return created + [path for path in optional if view.has(path)]


def _manifests_by_folder(view: CommitView, names: tuple[str, ...], lock_folders: set[str]) -> dict[str, list[str]]:
    """Group the manifests by the folder of the nearest lock above each, so that a workspace's lock gets its members."""
    manifests = defaultdict(list)
    for path in view.files:
        if path.rpartition("/")[2] in names and _is_projects_own(view, path):
            folder = posixpath.dirname(path)
            while folder and folder not in lock_folders:
                folder = posixpath.dirname(folder)
            manifests[folder].append(path)
    return manifests
