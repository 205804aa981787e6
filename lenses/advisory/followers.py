"""Finding the requirements files that belong to another lock: its exports, and the files that are installed with it."""

import posixpath
import re

from lenses.advisory.formats.requirements import generating_command
from lenses.advisory.model import LockFile
from lenses.view import CommitView

REQUIREMENTS = "requirements"
_EXPORTERS = ("uv.lock", "poetry.lock")
_VIA_FILE = re.compile(r"(?:via|#) +-[cr] (\S+\.txt)")


def link(view: CommitView, locks: list[LockFile]) -> None:
    """Fill in each lock's `followers`, and add to its `companions` the files that an upgrade changes with it."""
    files = {lock.path: lock for lock in locks if lock.format == REQUIREMENTS}
    exporters = [lock for lock in locks if lock.format in _EXPORTERS]
    by_hand = {}
    for path, file in sorted(files.items()):
        sources = _compiled_against(view, file, files) if file.contents.is_compiled else []
        sources += _exported_from(view, file, exporters)
        for source in sources:
            source.followers = [*source.followers, path]
            source.companions = [*source.companions, path]
        if not sources and not file.contents.generated:
            by_hand[path] = file
    for group in _installed_together(by_hand):
        for path in group:
            # Of the files that share a pin, the first has its finding.
            by_hand[path].followers = [other for other in group if other > path]
            by_hand[path].companions = [other for other in group if other != path]


def included_paths(lock: LockFile) -> list[str]:
    """Return the paths that a requirements file names with `-r` or `-c`."""
    return [posixpath.normpath(posixpath.join(lock.folder, name)) for name in lock.contents.includes]


def repeated_pins(locks: list[LockFile]) -> set[tuple[str, str, str]]:
    """Return the path, name and version of each pin that a follower would only repeat."""
    pins: set[tuple[str, str, str]] = set()
    for lock in locks:
        for path in lock.followers:
            pins.update((path, package.name, package.version) for package in lock.contents.packages)
    return pins


def _exported_from(view: CommitView, file: LockFile, exporters: list[LockFile]) -> list[LockFile]:
    """Return the nearest lock above a file, if the file's header or all of its pins show that it comes from there."""
    above = [lock for lock in exporters if not lock.folder or file.path.startswith(f"{lock.folder}/")]
    if not above or file.contents.problem:
        return []
    nearest = max(len(lock.folder) for lock in above)
    candidates = [lock for lock in above if len(lock.folder) == nearest]
    command = generating_command(view.text(file.path))
    if command:
        return [lock for lock in candidates if command[:2] == ["uv", "export"] and lock.format == "uv.lock"]
    pins = _pins(file)
    return [lock for lock in candidates if len(pins) > 1 and pins <= _pins(lock)][:1]


def _pins(lock: LockFile) -> set[tuple[str, str]]:
    return {(package.name, package.version) for package in lock.contents.packages}


def _compiled_against(view: CommitView, file: LockFile, files: dict[str, LockFile]) -> list[LockFile]:
    """Return the compiled files that constrain this one. Its comments name them from the folder where it was made."""
    sources = {}
    for name in set(_VIA_FILE.findall(view.text(file.path))):
        paths = [posixpath.normpath(posixpath.join(folder, name)) for folder in (file.folder, "")]
        source = next((files[path] for path in paths if path in files), None)
        if source and source.contents.is_compiled and source.path != file.path:
            sources[source.path] = source
    # Of two files that constrain each other, one must lead.
    return [source for path, source in sources.items() if path not in file.followers]


def _installed_together(files: dict[str, LockFile]) -> list[list[str]]:
    """Return the groups of files that include each other, however indirectly."""
    groups: list[set[str]] = []
    for path, file in files.items():
        linked = {path, *(other for other in included_paths(file) if other in files)}
        if len(linked) > 1:
            overlapping = [group for group in groups if group & linked]
            groups = [group for group in groups if not group & linked]
            groups.append(linked.union(*overlapping))
    return [sorted(group) for group in groups]
