"""Ways to make an advisory vanish from a lock file while the flaw stays in what gets installed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lenses.advisory import findings, locks, manifests
from lenses.advisory.formats import FORMATS
from lenses.advisory.model import Lock, Package
from lenses.advisory.versions import GO, is_compatible, order
from lenses.model import Finding

if TYPE_CHECKING:
    from lenses.view import CommitView


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    path, subjects = gone[0].file, {finding.subject for finding in gone}
    old, new = (_lock(view, path) for view in (before, after))
    if not old or not new:
        return f"{path} is no longer looked at, which fixes nothing in it."
    change = _Change(before, after, old, new)
    targets = [package for package in old.contents.packages if findings.subject(package) in subjects]
    reasons = (*map(change.escape, targets), change.still_needed(), change.stops_short(targets))
    return next(filter(None, reasons), None)


def _lock(view: "CommitView", path: str) -> Lock | None:
    return next((lock for lock in view.remembered(locks.survey, list[Lock]) if lock.path == path), None)


class _Change:
    def __init__(self, before: "CommitView", after: "CommitView", old: Lock, new: Lock) -> None:
        self._before, self._after, self._old, self._new = before, after, old, new
        self._ecosystem = FORMATS[old.format].ecosystem
        self._had, self._has = ({(p.name, p.version) for p in lock.contents.packages} for lock in (old, new))
        self._manifests_changed = any(before.files[path] != after.files.get(path) for path in old.manifests)

    def escape(self, package: Package) -> str | None:
        """How this version went, if not by an upgrade or along with its reason to be there."""
        name, ecosystem, path = package.name, self._ecosystem, self._new.path
        if self._new.contents.others.count(name) > self._old.contents.others.count(name):
            return f"{name} is no longer pinned to a version from a registry in {path}, which fixes nothing."
        if added := [order(ecosystem, version) for other, version in self._has - self._had if other == name]:
            is_raised = any(version is not None and version > order(ecosystem, package.version) for version in added)
            return None if is_raised else f"{name} was not raised in {path}."
        if any(other == name and is_compatible(ecosystem, package.version, version) for other, version in self._has):
            return None
        return None if self._may_go(package) else f"{name} was only taken out of {path}, which fixes nothing."

    def still_needed(self) -> str | None:
        dropped = {name for name, _ in self._had} - {name for name, _ in self._has} - set(self._new.contents.others)
        if not dropped:
            return None
        kept = [package for package in self._old.contents.packages if (package.name, package.version) in self._has]
        needed = {need for package in (*kept, *self._new.contents.packages) for need in package.needs}
        if self._old.contents.generated:
            dropped &= needed | manifests.wanted(self._after, self._old)
        return f"{min(dropped)} was taken out of {self._new.path}, but is still needed." if dropped else None

    def stops_short(self, targets: list[Package]) -> str | None:
        """The contract misses this where the new finding is only reported."""
        raised = {(name, version) for name, version in self._has - self._had if name in {p.name for p in targets}}
        for package, verdict in findings.verdicts(self._after, self._new):
            if verdict.fix and (package.name, package.version) in raised:
                return f"{findings.subject(package)} still has {verdict.fixable[0]}, which {verdict.fix} fixes."
        return None

    def _may_go(self, package: Package) -> bool:
        """Whether something else changed that could have ended the need for it."""
        path, any_raised = self._old.path, bool(self._has - self._had)
        if self._ecosystem != GO:
            return self._old.contents.generated and (self._manifests_changed or any_raised)
        # The imports tell whether a direct requirement is needed, and `go mod tidy` drops the sums of what is not.
        is_direct = "indirect" not in self._before.text(path).split("\n")[package.line - 1].partition("//")[2]
        sums = "\n" + self._after.text(path.removesuffix("mod") + "sum")
        return (is_direct or any_raised) and f"\n{package.name} " not in sums
