"""Checking each declared hook against the owner's clone, and deciding whether its repair needs approval."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from fleet import files
from lenses.model import Finding, HookRepair, Skip
from lenses.stale_gate import copies, husky, shims
from lenses.stale_gate.classes import STALE_GATE
from lenses.stale_gate.clone_hooks import CloneHooks, fingerprint, read_bytes, read_text
from lenses.stale_gate.declared import Declaration, parse_config
from lenses.stale_gate.fault import HookFault
from lenses.stale_gate.scripts import why_cannot_start
from lenses.view import CommitView


def find(view: CommitView, possible: list[Declaration]) -> Iterator[Finding | Skip]:
    clone = CloneHooks(Path(view.project.path or "").absolute())
    if clone.is_bare:
        return
    declarations = list(_declared_for(clone, possible))
    for declaration in declarations:
        if declaration.problem:
            yield Skip(STALE_GATE, declaration.problem, declaration.path)
            continue
        other_paths = [other.path for other in declarations if other is not declaration]
        items = list(_check_hooks(view, clone, declaration, other_paths))
        # A skipped file gets one Skip and no findings.
        skips_by_file = {item.file: item for item in items if isinstance(item, Skip)}
        yield from skips_by_file.values()
        yield from (item for item in items if item.file not in skips_by_file)
        if declaration.manager == "husky":
            yield from _report_worktrees(clone, declaration)


def _declared_for(clone: CloneHooks, possible: list[Declaration]) -> Iterator[Declaration]:
    """Yield the declarations that count in this clone. A folder is laid out as husky's if git looks in its `_`."""
    for declaration in possible:
        folder = clone.root / declaration.path
        if clone.looks_in(folder / "_"):
            yield replace(declaration, manager="husky")
        elif clone.looks_in(folder) or not declaration.needs_hooks_path:
            yield declaration


def _check_hooks(
    view: CommitView, clone: CloneHooks, declaration: Declaration, other_paths: list[str]
) -> Iterator[Finding | Skip]:
    """Yield a finding for each declared hook that would not run. `other_paths` are the commit's other declarations."""
    for hook in declaration.hooks:
        file = declaration.file_for(hook)
        marker = _seen_working_marker(view, clone, declaration, hook)
        fault = _find_fault(view, clone, declaration, hook) or _find_fault_in_starting(clone, hook)
        if not fault:
            if marker and not marker.exists():
                with suppress(OSError):
                    files.replace(marker, b"")
            continue
        if not _is_checked_out(clone, declaration, hook):
            yield Skip(STALE_GATE, f"what is checked out does not declare its {hook} hook", file)
            continue
        if other_paths and fault.steps:  # Which of several managers should have the hook is for the owner to say.
            fault = HookFault(f"{fault.cause}, and hooks are also declared by {' and '.join(other_paths)}")
        if marker and marker.exists():
            fault = fault._replace(was_installed=True)
        yield Finding(
            cls=STALE_GATE,
            file=file,
            line=0,
            subject=f"{hook} at {fault.version}" if fault.version else hook,
            message=f"the {hook} hook would not run as declared: {fault.cause}",
            repair=_build_repair(clone, declaration, hook, fault) if fault.steps else None,
            report=not fault.steps,
        )


def _report_worktrees(clone: CloneHooks, declaration: Declaration) -> Iterator[Finding]:
    """Yield one finding for all the linked worktrees in which husky's hooks do not run."""
    worktrees = husky.worktrees_without_stubs(clone, declaration)
    if worktrees:
        listed = ", ".join(str(worktree) for worktree in worktrees)
        message = f"no hook runs in these linked worktrees until husky is run there: {listed}"
        file = declaration.file_for(declaration.hooks[0])
        yield Finding(cls=STALE_GATE, file=file, line=0, subject="linked worktrees", message=message, report=True)


def _find_fault(view: CommitView, clone: CloneHooks, declaration: Declaration, hook: str) -> HookFault | None:
    if declaration.manager == "folder":
        return copies.find_fault(view, clone, declaration, hook)
    if declaration.manager == "husky":
        return husky.find_fault(clone, declaration, hook)
    return shims.find_fault(clone, declaration, hook)


def _find_fault_in_starting(clone: CloneHooks, hook: str) -> HookFault | None:
    cause = why_cannot_start(read_text(clone.active_folder / hook))
    return HookFault(cause) if cause else None


def _is_checked_out(clone: CloneHooks, declaration: Declaration, hook: str) -> bool:
    """Whether the clone's working tree declares the hook too, and not only the scanned commit.

    A hook with no config beside it fails every commit, and a commit under review is not the clone's fault.
    """
    path = clone.root / declaration.file_for(hook)
    if declaration.is_config:
        return hook in parse_config(declaration.manager, declaration.path, read_bytes(path)).hooks
    return path.is_file()


def _build_repair(clone: CloneHooks, declaration: Declaration, hook: str, fault: HookFault) -> HookRepair:
    """Return the repair. Its first steps pin the code that the hooks will run, so a change there voids an approval."""
    hooks_switched_on = declaration.hooks if declaration.manager == "husky" else [hook]
    code_files = [clone.root / declaration.file_for(name) for name in hooks_switched_on]
    expect_steps = [("expect", str(path), fingerprint(path)) for path in code_files]
    approval = None
    if fault.caution:
        approval = f"the {hook} hook can be installed, but {fault.caution}"
    elif not fault.was_installed:
        approval = f"the {hook} hook was never installed, as far as the desk can tell"
    return HookRepair(declaration.file_for(hook), fault.action, steps=(*expect_steps, *fault.steps), approval=approval)


def _seen_working_marker(view: CommitView, clone: CloneHooks, declaration: Declaration, hook: str) -> Path | None:
    """Return the path of the file that records that this hook once worked. None if the desk has no home.

    A deleted hook leaves no trace of its own, and without this file the owner is asked before it is put back.
    """
    if not view.home:
        return None
    key = ascii((str(clone.common_dir), clone.common_dir.stat().st_ino, declaration.path, hook))
    return view.home.work / "hooks" / hashlib.sha256(key.encode()).hexdigest()[:32]
