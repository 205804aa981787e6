"""Looking up each locked package in the advisory database, and making a finding of each flawed one."""

import re
from collections.abc import Iterator

from lenses.advisory.classes import ADVISORY
from lenses.advisory.database import AdvisoryDatabase
from lenses.advisory.followers import repeated_pins
from lenses.advisory.formats import FORMATS
from lenses.advisory.index import NoDatabase
from lenses.advisory.locks import locks_in
from lenses.advisory.model import LockedPackage, LockFile
from lenses.advisory.records import VersionFlaws, find_flaws
from lenses.model import Alarm, Finding, Skip, UpgradeRepair
from lenses.view import CommitView

# What may stand in a command: nothing that a package manager would take for an option, a path or a URL.
_SAFE_NAME = re.compile(r"@?[A-Za-z0-9][\w.~-]*(/\w[\w.~-]*)*", re.ASCII)
_SAFE_VERSION = re.compile(r"v?\d[\w.+!-]*", re.ASCII)
_MAX_IDS_SHOWN = 8


def find(view: CommitView, locks: list[LockFile]) -> Iterator[Finding | Skip]:
    """Yield a finding for each flawed package, and a Skip for each lock file that cannot be checked."""
    database_failures: dict[str, str] = {}  # By ecosystem, so that a broken database is tried only once.
    repeated = repeated_pins(locks)
    for lock in locks:
        if lock.contents.problem:
            yield Skip(ADVISORY, f"it cannot be read: {lock.contents.problem}", lock.path)
            continue
        ecosystem = FORMATS[lock.format].ecosystem
        if ecosystem not in database_failures:
            try:
                flawed = flawed_packages(view, lock)
                own = [each for each in flawed if (lock.path, each[0].name, each[0].version) not in repeated]
                yield from [_to_finding(view, lock, package, flaws) for package, flaws in own]
            except NoDatabase as error:
                database_failures[ecosystem] = str(error)
        if ecosystem in database_failures and lock.contents.packages:
            yield Skip(ADVISORY, database_failures[ecosystem], lock.path)


def flawed_packages(view: CommitView, lock: LockFile) -> Iterator[tuple[LockedPackage, VersionFlaws]]:
    """Yield each flawed version once, however many copies of it are locked. Raises NoDatabase."""
    ecosystem = FORMATS[lock.format].ecosystem
    # Reversed, so that the first copy in the file is the one kept.
    packages = {(package.name, package.version): package for package in reversed(lock.contents.packages)}
    if not packages:
        return
    database = AdvisoryDatabase(view.settings.advisories, view.cache_folder, ecosystem)
    advisories = database.look_up({name for name, _ in packages if name.isascii()})
    for (name, version), package in packages.items():
        if name not in advisories:
            continue
        flaws = find_flaws(ecosystem, version, advisories[name])
        if flaws:
            yield package, flaws


def subject_of(package: LockedPackage) -> str:
    """Return the subject of a package's finding.

    It holds the version, so that an upgrade that stops short is a new fault, and a flaw with no fix blocks no upgrade.
    """
    return f"{package.name} {package.version}"


def name_in(subject: str) -> str:
    """Return the package that a finding's subject names."""
    return subject.partition(" ")[0]


def _to_finding(view: CommitView, lock: LockFile, package: LockedPackage, flaws: VersionFlaws) -> Finding:
    if not set(flaws.malware).isdisjoint(flaws.unfixed):
        return _malware_finding(lock, package, flaws)
    clauses = []
    if flaws.fix:
        clauses.append(f"{_list_ids(flaws.fixable)}, fixed in {flaws.fix}")
    if flaws.unfixed:
        clauses.append(f"{_list_ids(flaws.unfixed)}, with no fix yet")
    verb = "is malware, and has" if flaws.malware else "has"
    message = f"{subject_of(package)} {verb} {'; and '.join(clauses)}"
    bot = _bot_updating(view, lock) if flaws.fix else None
    is_left_to_owner = FORMATS[lock.format].is_only_reported and not bot
    repair = None
    if bot:
        message += f"; {bot} looks after this file"
    elif flaws.fix and is_left_to_owner:
        message += "; raise it by hand"
    elif flaws.fix and _can_upgrade(lock, package) and _is_safe_in_command(package, flaws.fix):
        text = f"raise {package.name} to {flaws.fix}"
        repair = UpgradeRepair(lock.path, text, package.name, package.version, flaws.fix)
    return Finding(
        cls=ADVISORY,
        file=lock.path,
        line=package.line,
        subject=subject_of(package),
        message=message,
        repair=repair,
        alarm=_alarm_for(flaws, is_left_to_owner=is_left_to_owner),
        report=not flaws.fix or bool(bot) or is_left_to_owner,
        locks=(lock.path, *lock.manifests, *lock.companions),
    )


def _malware_finding(lock: LockFile, package: LockedPackage, flaws: VersionFlaws) -> Finding:
    """Return the report of malware that no upgrade clears. Its other flaws are not worth installing it for."""
    subject = subject_of(package)
    return Finding(
        cls=ADVISORY,
        file=lock.path,
        line=package.line,
        subject=subject,
        message=f"{subject} is malware, by {_list_ids(flaws.malware)}: remove it",
        alarm="malware",
        report=True,
        locks=(lock.path, *lock.manifests, *lock.companions),
    )


def _alarm_for(flaws: VersionFlaws, *, is_left_to_owner: bool) -> Alarm | None:
    if flaws.malware:
        return "malware"
    if flaws.unfixed:
        return "no-fix"
    return "by-hand" if is_left_to_owner else None


def _bot_updating(view: CommitView, lock: LockFile) -> str | None:
    """Return the bot that already updates this lock file, if any. Its config is slow to parse, so ask only at need."""

    def cached_bots() -> dict[str, str | None]:
        return view.remembered(_bots_by_lock_path, dict[str, str | None])

    return view.once(("bots", view.commit), cached_bots).get(lock.path)


def _bots_by_lock_path(view: CommitView) -> dict[str, str | None]:
    from lenses.advisory.bots import Bots  # It loads the YAML parser.

    bots = Bots(view)
    return {lock.path: bots.covering(lock.path, FORMATS[lock.format]) for lock in locks_in(view)}


def _can_upgrade(lock: LockFile, package: LockedPackage) -> bool:
    can_upgrade = FORMATS[lock.format].can_upgrade
    return not lock.has_symlink and (not can_upgrade or can_upgrade(lock, package))


def _is_safe_in_command(package: LockedPackage, fix: str) -> bool:
    versions_are_safe = all(_SAFE_VERSION.fullmatch(version) for version in (package.version, fix))
    return versions_are_safe and bool(_SAFE_NAME.fullmatch(package.name))


def _list_ids(ids: list[str]) -> str:
    shown = ", ".join(ids[:_MAX_IDS_SHOWN])
    hidden = len(ids) - _MAX_IDS_SHOWN
    return f"{shown} and {hidden} more" if hidden > 0 else shown
