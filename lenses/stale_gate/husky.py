"""Checking husky's hooks.

husky points core.hooksPath at `.husky/_`, an ignored folder of stubs. Each stub runs the tracked script of its name,
through the helper `h`. Up to husky 8, git ran the tracked scripts themselves, which read `_/husky.sh`.
Other tools, such as Vite+, use the same layout under another name.
"""

from pathlib import Path

from lenses.readers.programs import find_program
from lenses.stale_gate import programs
from lenses.stale_gate.clone_hooks import CloneHooks, executable_hooks, is_executable, read_bytes, read_text
from lenses.stale_gate.declared import Declaration
from lenses.stale_gate.fault import HookFault, RepairStep, steps_to_unset_hooks_path
from lenses.stale_gate.scripts import code_of, is_stub, names_path


def find_fault(clone: CloneHooks, declaration: Declaration, hook: str) -> HookFault | None:
    """Return why husky's script for this hook would not run, or None if it would."""
    scripts = clone.root / declaration.path
    stubs = scripts / "_"
    if clone.looks_in(stubs):
        stub = stubs / hook
        if stub.is_file() and not is_stub(read_text(stub)):
            return _find_fault_of_other_script(clone, declaration, hook)
        has_helper = bool(read_bytes(stubs / "h"))
        if has_helper and is_executable(stub):
            return None
        if has_helper and stub.is_file() and not clone.tracks(f"{declaration.path}/_"):
            steps = (("chmod", str(stub)),)
            return HookFault("it is not executable", steps, f"make its {hook} stub run", was_installed=True)
        cause = f"{declaration.path}/_ is missing or incomplete"
        return _needs_install(clone, declaration, cause, hooks_path_is_huskys=True)
    if clone.looks_in(scripts):
        if not is_executable(scripts / hook):
            return HookFault(f"{declaration.file_for(hook)} is not executable")
        if "_/husky.sh" not in read_text(scripts / hook) or (stubs / "husky.sh").is_file():
            return None
        return _needs_install(clone, declaration, f"{declaration.path}/_ is missing", hooks_path_is_huskys=True)
    if names_path(clone.code_run_for(hook), declaration.file_for(hook)):
        return None
    reason = clone.why_keep_hooks_path()
    if reason:
        return HookFault(reason)
    cause = f"core.hooksPath does not lead to {declaration.path}"
    return _needs_install(clone, declaration, cause, hooks_path_is_huskys=False)


def _find_fault_of_other_script(clone: CloneHooks, declaration: Declaration, hook: str) -> HookFault | None:
    """Return the fault of a hook whose stub was overwritten, as Git LFS does. None if the tracked script still runs."""
    code = clone.code_run_for(hook)
    if names_path(code, declaration.file_for(hook)) or f"/../{hook}" in code:
        return None
    cause = f"another script is in the place of its stub, {declaration.path}/_/{hook}"
    return _needs_install(clone, declaration, cause, hooks_path_is_huskys=True)


def worktrees_without_stubs(clone: CloneHooks, declaration: Declaration) -> list[Path]:
    """Return the linked worktrees in which no hook runs.

    They share the clone's relative core.hooksPath, but not the ignored folder that it names.
    """
    if clone.hooks_path != f"{declaration.path}/_":
        return []
    worktrees = []
    for pointer in sorted(clone.common_dir.glob("worktrees/*/gitdir")):
        dot_git = pointer.parent / read_text(pointer).removesuffix("\n")
        worktree = dot_git.resolve().parent
        scripts = worktree / declaration.path
        if worktree != clone.root.resolve() and scripts.is_dir() and not (scripts / "_" / "h").is_file():
            worktrees.append(worktree)
    return worktrees


def _needs_install(clone: CloneHooks, declaration: Declaration, cause: str, *, hooks_path_is_huskys: bool) -> HookFault:
    """Return a fault that running husky would repair. It has no steps if husky cannot be run safely."""
    stubs = clone.root / declaration.path / "_"
    if clone.tracks(f"{declaration.path}/_") or stubs.is_symlink() or stubs.parent.is_symlink():
        return HookFault(f"{cause}, and installing husky would overwrite your files in {declaration.path}/_")
    if not declaration.path.endswith("husky"):
        return HookFault(f"{cause}: run the tool that sets it up")
    package_folder = str(Path(declaration.path).parent)
    husky = programs.find_manager("husky", clone, package_folder)
    if not husky:
        return HookFault(f"{cause}, and husky was not found")
    if not find_program("node"):
        return HookFault(f"{cause}, and node was not found")
    is_before_version_9 = (husky.parent.parent / "husky" / "lib" / "bin.js").is_file()
    subcommand = ["install"] if is_before_version_9 else []
    install: RepairStep = ("run", package_folder, "husky", *subcommand, declaration.path)
    steps: tuple[RepairStep, ...] = (("keep", str(stubs)), install)
    caution = None
    overwritten = [hook for hook in executable_hooks(stubs) if _is_other_script(read_text(stubs / hook))]
    if overwritten:
        caution = f"the other {', '.join(overwritten)} in {declaration.path}/_ would stop running"
    if not hooks_path_is_huskys:
        steps = (*steps_to_unset_hooks_path(clone), *steps)
        displaced = executable_hooks(clone.active_folder)
        if displaced:
            caution = f"your own {', '.join(displaced)} would stop running"
    was_installed = hooks_path_is_huskys or (stubs / "h").is_file() or (stubs / "husky.sh").is_file()
    return HookFault(cause, steps, "install the hooks with husky", was_installed=was_installed, caution=caution)


def _is_other_script(script: str) -> bool:
    return bool(code_of(script).strip()) and not is_stub(script)
