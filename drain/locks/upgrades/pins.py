"""Ways to raise a pin in requirements and constraints files that are kept by hand."""

import re
import shlex
import sys
from functools import partial

from packaging.markers import Marker
from packaging.version import InvalidVersion, Version

from drain.locks.lockers.requirements import RequirementsLocker
from drain.locks.outages import raise_if_outage
from drain.locks.upgrades.model import MOST_VERSIONS, Ways
from drain.locks.versions import Versions, versions_of
from drain.workspace.errors import StepFailed
from lenses.advisory.formats import requirements
from lenses.model import UpgradeRepair

_LOOSE = "0.loose"  # It stands where a version was, until the operator before it is replaced too.
_LOWEST_ALONE = "--no-deps --resolution=lowest-direct --universal --fork-strategy=fewest"
_MINORS = range(6, 30)

Pin = tuple[str, str]  # A name and a version.


def pin_ways(locker: RequirementsLocker, flaw: UpgradeRepair) -> Ways:
    """Offer the first fixed releases alone, and then with the other pins that must move for them."""
    python = _python_of_pin(locker, flaw)
    versions: list[str] = []
    for _ in range(MOST_VERSIONS):
        try:
            allowed = f">{versions[-1]}" if versions else f">={flaw.fix}"
            versions.append(_lowest(locker, f"{flaw.name}{allowed}", python)[flaw.name].pop())
        except StepFailed as failure:
            raise_if_outage(failure, locker.PROGRAM)
            if not versions:
                raise
            break
        yield partial(_overwrite, locker, {(flaw.name, flaw.version): versions[-1]})
    for version in versions:
        yield partial(_raise_with_others, locker, (flaw.name, flaw.version), version)


def _python_of_pin(locker: RequirementsLocker, flaw: UpgradeRepair) -> str | None:
    """Return the project's Python or, if the pin's marker shuts that out, the nearest for which the pin holds."""
    pins = [pin for pin in locker.parse(locker.old_text) if (pin.name, pin.version) == (flaw.name, flaw.version)]
    if "python" not in pins[0].held:
        return locker.oldest_python
    usual = Version(locker.oldest_python).minor if locker.oldest_python else sys.version_info.minor
    for minor in sorted(_MINORS, key=lambda minor: abs(minor - usual)):
        if Marker(pins[0].held).evaluate({"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0"}):
            return f"3.{minor}"
    return locker.oldest_python


def _lowest(locker: RequirementsLocker, requirement: str, python: str | None) -> Versions:
    """Return the lowest release in a range that is not yanked, and that runs on this Python, on whichever system."""
    indexes = [line for path in locker.paths() for line in requirements.index_lines(locker.view.text(path))]
    wanted = locker.scratch.private("wanted.txt")
    locker.scratch.write(wanted, "\n".join([*dict.fromkeys(indexes), requirement, ""]))
    return _resolve(locker, locker.uv_pip(f"compile {_LOWEST_ALONE} {wanted}", python), {})


def _resolve(locker: RequirementsLocker, command: str, preferred: dict[Pin, str]) -> Versions:
    """Run `uv pip compile`, which keeps the versions that its output file has wherever it can."""
    output = locker.scratch.private("resolved.txt")
    locker.scratch.write(output, "".join(f"{name}=={version}\n" for name, version in preferred))
    locker.scratch.require(f"{command} --quiet --output-file={output}")
    return versions_of(locker.parse(locker.scratch.read(output)))


def _overwrite(locker: RequirementsLocker, new: dict[Pin, str]) -> None:
    for path in locker.paths():
        data = locker.scratch.read(path).encode("utf-8", "surrogateescape")
        edited = requirements.with_pins(data, new)
        if edited != data:
            locker.scratch.write(path, edited.decode("utf-8", "surrogateescape"))


def _raise_with_others(locker: RequirementsLocker, flawed: Pin, version: str) -> None:
    """Let every other pin rise within its major version, and take those that uv has to move."""
    pins = [(package.name, package.version) for file in locker.files for package in file.contents.packages]
    others = {pin: f"{_LOOSE}{pin[1]},<{_next_major(pin[1])}" for pin in pins if pin[0] != flawed[0]}
    _overwrite(locker, others | {flawed: version})
    for path in locker.paths():
        locker.scratch.write(path, re.sub(rf"===?\s*{re.escape(_LOOSE)}", ">=", locker.scratch.read(path)))
    new = {flawed: version}
    for path in locker.entry_points:
        resolved = _resolve(locker, locker.uv_pip(f"compile {shlex.quote(path)}", locker.oldest_python), others)
        for name, old in others:
            is_unambiguous = len({pin for pin in others if pin[0] == name}) == 1
            if name in resolved and is_unambiguous and Version(min(resolved[name])) != Version(old):
                new[name, old] = min(resolved[name])
    locker.scratch.reset()
    _overwrite(locker, new)


def _next_major(version: str) -> int:
    try:
        return Version(version).major + 1
    except InvalidVersion:
        raise StepFailed(f"the pin {version} is no version") from None
