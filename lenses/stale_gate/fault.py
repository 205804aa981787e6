"""The record of why one hook would not run and how to repair it, and the faults that every manager can have."""

from pathlib import Path
from typing import NamedTuple

from lenses.stale_gate.clone_hooks import CloneHooks

RepairStep = tuple[str, ...]  # A verb and its arguments, as `lenses.stale_gate.repair` carries them out.


class HookFault(NamedTuple):
    """Why one hook would not run."""

    cause: str
    steps: tuple[RepairStep, ...] = ()
    """What would repair it. With none it is only reported, for the owner to decide."""
    action: str = ""
    """What the steps do, in a few words."""
    was_installed: bool = False
    """Whether the clone shows that the hook once ran. If not, the repair needs the owner's approval."""
    caution: str | None = None
    """A reason to ask for approval even so."""
    version: str | None = None
    """Tells one outdated copy from the next, which is a new fault and not the old one's return."""


def not_executable(path: Path) -> HookFault:
    """Return the fault of an installed hook that git cannot execute."""
    if path.is_symlink():
        return HookFault("it links to a file that is not executable")
    steps = (("chmod", str(path)),)
    return HookFault("it is not executable", steps, f"make the {path.name} hook executable", was_installed=True)


def with_hooks_path_fault(clone: CloneHooks, fault: HookFault | None) -> HookFault | None:
    """Add to `fault` whatever is wrong with core.hooksPath, for a hook that belongs in git's default folder.

    `fault` is None if the hook in that folder is sound.
    """
    if fault and fault.steps and clone.default_folder.is_symlink():
        return HookFault(f"{fault.cause}, and the hooks folder is a link to {clone.default_folder.readlink()}")
    is_diverted = not clone.looks_in(clone.default_folder)
    # An installer refuses to run under any core.hooksPath, even a redundant one.
    runs_installer = fault is not None and any(step[0] == "run" for step in fault.steps)
    if not clone.hooks_path_scopes or not (is_diverted or runs_installer):
        return fault
    reason = clone.why_keep_hooks_path()
    if reason:
        return HookFault(reason if is_diverted or not fault else f"{fault.cause}, and {reason}")
    unset = steps_to_unset_hooks_path(clone)
    leads_nowhere = f"core.hooksPath is {clone.hooks_path!r}, where there are no hooks"
    if not fault:
        return HookFault(leads_nowhere, unset, "unset core.hooksPath", was_installed=True)
    if is_diverted:
        fault = fault._replace(cause=f"{fault.cause}, and {leads_nowhere}")
    if not fault.steps:
        return fault
    return fault._replace(steps=(*unset, *fault.steps), action=f"unset core.hooksPath and {fault.action}")


def steps_to_unset_hooks_path(clone: CloneHooks) -> tuple[RepairStep, ...]:
    distinct_scopes = dict.fromkeys(clone.hooks_path_scopes)
    return tuple(("unset", scope) for scope in distinct_scopes)
