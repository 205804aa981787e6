"""Detecting changes that make an advisory vanish from a lock file while the flaw stays in what gets installed."""

import re
from collections.abc import Sequence

from lenses.advisory import findings, locks, manifests
from lenses.advisory.formats import FORMATS
from lenses.advisory.model import LockedPackage, LockFile, Removal
from lenses.advisory.versions import is_compatible_upgrade, parse_version
from lenses.model import Finding
from lenses.view import CommitView


def find_cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    """Return a sentence on how the findings in `gone` were hidden, or None if their packages were truly fixed."""
    path = gone[0].file
    old_lock = _lock_at(before, path)
    new_lock = _lock_at(after, path)
    if not old_lock or not new_lock:
        return f"{path} is no longer looked at, which fixes nothing in it."
    subjects = {finding.subject for finding in gone}
    targets = [package for package in old_lock.contents.packages if findings.subject_of(package) in subjects]
    change = _LockChange(before, after, old_lock, new_lock)
    for package in targets:
        reason = change.why_not_upgraded(package) or change.describe_kept_archive(package)
        if reason:
            return reason
    return change.describe_dropped_need() or change.describe_partial_upgrade(targets)


def describe_removals(before: CommitView, after: CommitView, fixed: Sequence[Finding]) -> list[str]:
    """Return a clause for each flawed package that left the lock altogether. The code may still import it."""
    path = fixed[0].file
    old_lock = _lock_at(before, path)
    new_lock = _lock_at(after, path)
    if not old_lock or not new_lock:
        return []
    subjects = {finding.subject for finding in fixed}
    flawed = {package.name for package in old_lock.contents.packages if findings.subject_of(package) in subjects}
    removed = flawed - {package.name for package in new_lock.contents.packages}
    if old_lock.contents.generated:  # Raising one package can end the need for another.
        removed &= manifests.direct_dependencies(before, old_lock)
    return [f"it took {name} out of {path}, and nothing confirms that no code needs it" for name in sorted(removed)]


def _lock_at(view: CommitView, path: str) -> LockFile | None:
    return next((lock for lock in locks.locks_in(view) if lock.path == path), None)


def _names_and_versions(lock: LockFile) -> set[tuple[str, str]]:
    return {(package.name, package.version) for package in lock.contents.packages}


class _LockChange:
    """One lock file before and after the work. Each public method returns a sentence against the work, or None."""

    def __init__(self, before: CommitView, after: CommitView, old_lock: LockFile, new_lock: LockFile) -> None:
        self._before = before
        self._after = after
        self._old_lock = old_lock
        self._new_lock = new_lock
        self._format = FORMATS[old_lock.format]
        self._old_versions = _names_and_versions(old_lock)
        self._new_versions = _names_and_versions(new_lock)
        self._added_versions = self._new_versions - self._old_versions

    def why_not_upgraded(self, package: LockedPackage) -> str | None:
        """Say how this version left the lock, unless it was upgraded or is no longer needed."""
        name = package.name
        path = self._new_lock.path
        ecosystem = self._format.ecosystem
        if self._new_lock.contents.unpinned.count(name) > self._old_lock.contents.unpinned.count(name):
            return f"{name} is no longer pinned to a version from a registry in {path}, which fixes nothing."
        added = [parse_version(ecosystem, version) for other, version in self._added_versions if other == name]
        if added:
            flawed = parse_version(ecosystem, package.version)
            is_raised = any(version is not None and version > flawed for version in added)
            return None if is_raised else f"{name} was not raised in {path}."
        # A higher version that was locked already may have taken its place.
        remaining = [version for other, version in self._new_versions if other == name]
        if any(is_compatible_upgrade(ecosystem, package.version, version) for version in remaining):
            return None
        if self._is_removal_explained(package):
            return None
        return f"{name} was only taken out of {path}, which fixes nothing."

    def describe_kept_archive(self, package: LockedPackage) -> str | None:
        """Say that only the version's number was changed, if the lock still names the flawed version's download."""
        path = self._new_lock.path
        name = re.sub(r"\\[-.]|_", "[-_.]", re.escape(package.name.rpartition("/")[2]))
        version = re.escape(package.version)
        archive = re.compile(rf"""[/"]{name}-{version}(?:\.tgz|\.tar|\.zip|-py|-cp)""", re.IGNORECASE)
        old_count = len(archive.findall(self._before.text(path)))
        if 0 < old_count <= len(archive.findall(self._after.text(path))):
            return f"{path} still downloads {package.name} {package.version}: only its number was changed."
        return None

    def describe_dropped_need(self) -> str | None:
        """Name a package that left the lock though the project, or a package that stayed, still needs it."""
        old_contents = self._old_lock.contents
        new_contents = self._new_lock.contents
        old_names = {name for name, _ in self._old_versions}
        new_names = {name for name, _ in self._new_versions}
        dropped = old_names - new_names - set(new_contents.unpinned)
        if dropped and old_contents.generated:  # In a file kept by hand, every package counts as needed.
            kept = [
                package for package in old_contents.packages if (package.name, package.version) in self._new_versions
            ]
            needed = {need for package in (*kept, *new_contents.packages) for need in package.needs}
            dropped &= needed | manifests.direct_dependencies(self._after, self._old_lock)
        if not dropped:
            return None
        return f"{min(dropped)} was taken out of {self._new_lock.path}, but is still needed."

    def describe_partial_upgrade(self, targets: list[LockedPackage]) -> str | None:
        """Name a target that was raised to a version which still has a fixable flaw.

        The contract's own check for new faults misses this where the new finding would only be reported.
        """
        names = {package.name for package in targets}
        for package, flaws in findings.flawed_packages(self._after, self._new_lock):
            was_raised = package.name in names and (package.name, package.version) in self._added_versions
            if was_raised and flaws.fix:
                return f"{findings.subject_of(package)} still has {flaws.fixable[0]}, which {flaws.fix} fixes."
        return None

    def _is_removal_explained(self, package: LockedPackage) -> bool:
        """Whether something else changed that could have ended the need for this package."""
        lock = self._old_lock
        any_version_added = bool(self._added_versions)
        if self._format.is_removal_explained:
            removal = Removal(self._before, self._after, lock, package, any_version_added=any_version_added)
            return self._format.is_removal_explained(removal)
        manifests_changed = any(self._before.files[path] != self._after.files.get(path) for path in lock.manifests)
        return lock.contents.generated and (manifests_changed or any_version_added)
