"""From lock files and advisories to findings."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lenses.advisory.classes import ADVISORY
from lenses.advisory.database import Database
from lenses.advisory.formats import FORMATS
from lenses.advisory.index import NoDatabase
from lenses.advisory.model import Lock, Package, Upgrade
from lenses.advisory.records import Verdict, judge
from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

# What may stand in a command: nothing that a package manager would take for an option, a path or a URL.
_NAME = re.compile(r"@?[A-Za-z0-9][\w.~-]*(/\w[\w.~-]*)*", re.ASCII)
_VERSION = re.compile(r"v?\d[\w.+!-]*", re.ASCII)
_MOST_NAMED = 8


def find(view: "CommitView", locks: list[Lock]) -> Iterator[Finding | Skip]:
    unusable: dict[str, str] = {}
    for lock in locks:
        ecosystem = FORMATS[lock.format].ecosystem
        if lock.contents.problem:
            yield Skip(ADVISORY, f"it cannot be read: {lock.contents.problem}", lock.path)
            continue
        try:
            if ecosystem not in unusable:
                yield from [_finding(lock, package, verdict) for package, verdict in verdicts(view, lock)]
        except NoDatabase as error:
            unusable[ecosystem] = str(error)
        if ecosystem in unusable and lock.contents.packages:
            yield Skip(ADVISORY, unusable[ecosystem], lock.path)


def verdicts(view: "CommitView", lock: Lock) -> Iterator[tuple[Package, Verdict]]:
    """Once for each flawed version, however many copies of it are locked."""
    ecosystem = FORMATS[lock.format].ecosystem
    packages = {(package.name, package.version): package for package in reversed(lock.contents.packages)}
    if not packages:
        return
    names = {name for name, _ in packages if name.isascii()}
    known = Database(view.settings.advisories, view.cache_folder, ecosystem).look_up(names)
    for (name, version), package in packages.items():
        if name in known and (verdict := judge(ecosystem, version, known[name])):
            yield package, verdict


def subject(package: Package) -> str:
    """With the version, so that an upgrade that stops short is a new fault, and a flaw with no fix blocks none."""
    return f"{package.name} {package.version}"


def _finding(lock: Lock, package: Package, verdict: Verdict) -> Finding:
    parts, repair = [], None
    if verdict.fix:
        parts.append(f"{_some(verdict.fixable)}, fixed in {verdict.fix}")
    if verdict.unfixed:
        parts.append(f"{_some(verdict.unfixed)}, with no fix yet")
    message = f"{subject(package)} has {'; and '.join(parts)}"
    if verdict.fix and lock.bot:
        message += f"; {lock.bot} looks after this file"
    elif verdict.fix and not lock.linked and _can_be_named(package, verdict.fix):
        repair = FORMATS[lock.format].repair(Upgrade(lock, package, verdict.fix, verdict.named))
    return Finding(
        cls=ADVISORY,
        file=lock.path,
        line=package.line,
        subject=subject(package),
        message=message,
        repair=repair,
        report=not verdict.fix or bool(lock.bot),
        locks=(lock.path, *lock.manifests, *lock.companions),
    )


def _can_be_named(package: Package, fix: str) -> bool:
    return bool(_NAME.fullmatch(package.name) and _VERSION.fullmatch(package.version) and _VERSION.fullmatch(fix))


def _some(ids: list[str]) -> str:
    more = len(ids) - _MOST_NAMED
    return ", ".join(ids[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
