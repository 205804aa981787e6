"""Why one hook would not run, and the steps that would mend it."""

from pathlib import Path
from typing import NamedTuple

from lenses.stale_gate.wiring import Wiring

Step = tuple[str, ...]


class Fault(NamedTuple):
    """With no `steps` it is the owner's call.

    `was_installed`: the clone shows that it once ran. `caution` is a reason to ask first all the same.
    `version` tells one outdated copy from the next, which is a new fault and not the old one's return.
    """

    cause: str
    steps: tuple[Step, ...] = ()
    action: str = ""
    was_installed: bool = False
    caution: str | None = None
    version: str | None = None


def not_executable(path: Path) -> Fault:
    if path.is_symlink():
        return Fault("it links to a file that is not executable")
    return Fault("it is not executable", (("chmod", str(path)),), f"make the {path.name} hook executable", True)


def in_default_folder(wiring: Wiring, fault: Fault | None) -> Fault | None:
    """Add core.hooksPath to what is wrong with a hook that belongs in the default folder."""
    diverted = not wiring.looks_in(wiring.default)
    installs = fault and any(step[0] == "run" for step in fault.steps)  # Installers refuse even a redundant one.
    if fault and fault.steps and wiring.default.is_symlink():
        return Fault(f"{fault.cause}, and the hooks folder is a link to {wiring.default.readlink()}")
    if not wiring.scopes or not (diverted or installs):
        return fault
    if why := wiring.why_path_stays():
        return Fault(why if diverted or not fault else f"{fault.cause}, and {why}")
    unset, astray = unset_path(wiring), f"core.hooksPath is {wiring.hooks_path!r}, where there are no hooks"
    if not fault:
        return Fault(astray, unset, "unset core.hooksPath", was_installed=True)
    fault = fault._replace(cause=f"{fault.cause}, and {astray}") if diverted else fault
    if not fault.steps:
        return fault
    return fault._replace(steps=(*unset, *fault.steps), action=f"unset core.hooksPath and {fault.action}")


def unset_path(wiring: Wiring) -> tuple[Step, ...]:
    return tuple(("unset", scope) for scope in dict.fromkeys(wiring.scopes))
