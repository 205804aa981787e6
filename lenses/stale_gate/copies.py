"""Checking hooks from a tracked folder with no manager, which the owner points git at, links to, or copies."""

import os

from lenses.readers.earlier_versions import blob_id, earlier_versions
from lenses.stale_gate.clone_hooks import CloneHooks, fingerprint, is_executable, read_bytes, read_text
from lenses.stale_gate.declared import Declaration
from lenses.stale_gate.fault import HookFault, not_executable, with_hooks_path_fault
from lenses.stale_gate.scripts import code_of, names_path
from lenses.stale_gate.shims import manager_that_wrote
from lenses.view import CommitView


def find_fault(view: CommitView, clone: CloneHooks, declaration: Declaration, hook: str) -> HookFault | None:
    """Return why the tracked script for this hook would not run, or None if it would."""
    tracked = declaration.file_for(hook)
    if clone.looks_in(clone.root / declaration.path):
        return None if is_executable(clone.root / tracked) else HookFault(f"{tracked} is not executable")
    if not clone.looks_in(clone.default_folder):
        active = clone.active_folder / hook
        if names_path(clone.code_run_for(hook), tracked):
            return None
        if is_executable(active) and read_bytes(active) == view.content(tracked):
            return None
    return with_hooks_path_fault(clone, _find_fault_of_copy(view, clone, declaration, hook))


def _find_fault_of_copy(view: CommitView, clone: CloneHooks, declaration: Declaration, hook: str) -> HookFault | None:
    """Compare the hook in git's default folder with the tracked script."""
    tracked = declaration.file_for(hook)
    installed = clone.default_folder / hook
    copy = read_bytes(installed)
    newest = view.content(tracked)
    if installed.is_file() and copy in (newest, read_bytes(clone.root / tracked)):
        return None if is_executable(installed) else not_executable(installed)
    steps = (
        ("expect", str(installed), fingerprint(installed)),
        ("keep", str(installed)),
        ("write", str(installed), os.fsdecode(newest)),
    )
    action = f"copy {tracked} into the hooks folder"
    oid = blob_id(copy, like=view.commit)
    if installed.is_file() and oid in earlier_versions(view.git, view.commit, [tracked])[tracked]:
        return HookFault("the installed copy is an older version", steps, action, was_installed=True, version=oid[:10])
    script = read_text(installed)
    if names_path(code_of(script), f"{declaration.path}/"):  # A wrapper that calls the tracked script.
        return None if is_executable(installed) else not_executable(installed)
    manager = manager_that_wrote(script)
    if manager:
        return HookFault(f"{manager} has taken its place")
    if installed.is_file():
        return HookFault("the installed hook differs", steps, action, caution="it is no version that was ever tracked")
    uses_own_location = b"dirname" in newest or b"${0%" in newest
    if uses_own_location:
        advice = f"set core.hooksPath to {declaration.path}"
        return HookFault(f"it is missing, and a copy may not find its neighbours: {advice}")
    return HookFault("it links to nothing" if installed.is_symlink() else "it is missing", steps, action)
