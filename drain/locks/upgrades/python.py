"""Ways to raise a package with uv, with Poetry, or in a compiled requirements file."""

import shlex
from functools import partial
from typing import Any

import tomli
from packaging.version import Version

from drain.locks.lockers.base import Locker
from drain.locks.lockers.pip import PipLocker
from drain.locks.lockers.poetry import PoetryLocker
from drain.locks.lockers.uv import UvLocker
from drain.locks.upgrades.model import Ways
from fleet.ecosystems.folder import table
from lenses.advisory.versions import normalize_name
from lenses.model import UpgradeRepair


def fixed_ranges(fix: str) -> list[str]:
    """Return ever wider ranges from `fix` up. None is a pin, for which a resolver would take a yanked release."""
    version = Version(fix)
    is_plain = not (version.is_postrelease or version.is_prerelease)
    nearest = f"<={fix}.post0" if is_plain else f"<={fix}"
    epoch = f"{version.epoch}!" if version.epoch else ""
    ceilings = [f"{version.major}.{version.minor}.{version.micro + step}" for step in (2, 3)]
    ceilings += [f"{version.major}.{version.minor + 1}", f"{version.major}.{version.minor + 2}", f"{version.major + 1}"]
    return [f">={fix},{nearest}", *(f">={fix},<{epoch}{ceiling}" for ceiling in ceilings), f">={fix}"]


def _tables(locker: Locker, name: str) -> list[dict[str, Any]]:
    packages = tomli.loads(locker.old_text.removeprefix("\ufeff"))["package"]
    return [package for package in packages if normalize_name(locker.ecosystem, package["name"]) == name]


def uv_ways(locker: UvLocker, flaw: UpgradeRepair) -> Ways:
    """A lock may have a version for each Python or system. The range holds only where the flawed one is used."""
    tables = _tables(locker, flaw.name)
    for allowed in fixed_ranges(flaw.fix):
        options = []
        for package in tables:
            wanted = allowed if package["version"] == flaw.version else f"=={package['version']}"
            markers = " or ".join(f"({marker})" for marker in package.get("resolution-markers", []))
            condition = f"; {markers}" if markers and len(tables) > 1 else ""
            options.append(f"--upgrade-package={flaw.name}{wanted}{condition}")
        yield partial(locker.lock, shlex.join(options))


def poetry_ways(locker: PoetryLocker, flaw: UpgradeRepair) -> Ways:
    """Lock with one more constraint, and again without it. `poetry update` could only go to the newest version."""
    source = table(_tables(locker, flaw.name)[0], "source").get("reference")
    kept = sorted(locker.old_versions[flaw.name] - {flaw.version})

    def lock_within(allowed: str) -> None:
        constraint = {"version": " || ".join([allowed, *kept]), **({"source": source} if source else {})}
        locker.constrain({flaw.name: constraint})
        locker.sync()
        locker.scratch.restore(["pyproject.toml"])
        locker.sync()

    for allowed in fixed_ranges(flaw.fix):
        yield partial(lock_within, allowed)


def compiled_ways(locker: PipLocker, flaw: UpgradeRepair) -> Ways:
    """The files that were compiled against this one are compiled again after it."""
    followers = [PipLocker(locker.scratch, file.path, "") for file in locker.files[1:]]
    for each in (locker, *followers):
        each.require_reproducible()

    def compile_within(allowed: str) -> None:
        locker.compile([f"--upgrade-package={flaw.name}{allowed}", *locker.for_oldest_python])
        for each in (locker, *followers):  # The range would otherwise show in the `# via` comments.
            each.compile([])
            each.require_same_kind()

    for allowed in fixed_ranges(flaw.fix):
        yield partial(compile_within, allowed)
