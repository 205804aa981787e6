"""Ways to raise a crate or a Go module."""

import shlex
from functools import partial

from drain.locks.lockers.cargo import CargoLocker
from drain.locks.lockers.go import GoLocker
from drain.locks.upgrades.model import Ways, dependants, first_fixed
from lenses.model import UpgradeRepair


def cargo_ways(locker: CargoLocker, flaw: UpgradeRepair) -> Ways:
    flawed = f"--package={flaw.name}@{flaw.version}"
    versions = first_fixed(locker.ecosystem, flaw.fix, locker.usable_releases(flaw.name))
    for version in versions:
        yield partial(locker.update, flawed, f"--precise={version}")
    if not versions:
        return
    for names in dependants(locker, flaw.name):
        others = [f"--package={name}@{version}" for name in sorted(names) for version in locker.old_versions[name]]
        yield partial(locker.update, flawed, *others)


def go_ways(locker: GoLocker, flaw: UpgradeRepair) -> Ways:
    """Go itself raises the modules that must move too. Tidying an untidy module would change others."""
    tidy = " && go mod tidy" if locker.is_tidy else ""
    fix = f"v{flaw.fix.removeprefix('v')}"
    for version in first_fixed(locker.ecosystem, fix, locker.usable_releases(flaw.name, fix)):
        yield partial(locker.change, shlex.join(["go", "get", f"{flaw.name}@{version}"]) + tidy)
