"""husky: core.hooksPath leads to an ignored folder of stubs, each of which runs the tracked script of its name."""

from pathlib import Path

from lenses.readers.programs import find_program
from lenses.stale_gate import programs
from lenses.stale_gate.declared import Declaration
from lenses.stale_gate.fault import Fault, Step, unset_path
from lenses.stale_gate.wiring import Wiring, is_live, live_hooks, text


def judge(wiring: Wiring, declaration: Declaration, hook: str) -> Fault | None:
    folder = wiring.clone / declaration.path
    stubs = folder / "_"
    if wiring.looks_in(stubs):
        if is_live(stubs / hook) and (stubs / "h").is_file():
            return None
        if (stubs / hook).is_file() and (stubs / "h").is_file() and not wiring.tracks(f"{declaration.path}/_"):
            return Fault("it is not executable", (("chmod", str(stubs / hook)),), f"make its {hook} stub run", True)
        return _install(wiring, declaration, f"{declaration.path}/_ is missing or incomplete", ours=True)
    if wiring.looks_in(folder):  # Up to husky 8, git runs the tracked scripts themselves.
        if not is_live(folder / hook):
            return Fault(f"{declaration.file(hook)} is not executable")
        if "_/husky.sh" not in text(folder / hook) or (stubs / "husky.sh").is_file():
            return None
        return _install(wiring, declaration, f"{declaration.path}/_ is missing", ours=True)
    if declaration.file(hook) in wiring.code(hook):
        return None
    if why := wiring.why_path_stays():
        return Fault(why)
    return _install(wiring, declaration, f"core.hooksPath does not lead to {declaration.path}", ours=False)


def unwired_worktrees(wiring: Wiring, declaration: Declaration) -> list[Path]:
    """The clone's linked worktrees share its relative core.hooksPath, but not the ignored folder that it names."""
    if wiring.hooks_path != f"{declaration.path}/_":
        return []
    notes = sorted(wiring.common.glob("worktrees/*/gitdir"))
    trees = ((note.parent / text(note).removesuffix("\n")).resolve().parent for note in notes)
    others = (tree for tree in trees if tree != wiring.clone.resolve() and (tree / declaration.path).is_dir())
    return [tree for tree in others if not (tree / declaration.path / "_" / "h").is_file()]


def _install(wiring: Wiring, declaration: Declaration, cause: str, *, ours: bool) -> Fault:
    """`ours`: core.hooksPath is still as husky set it."""
    stubs, package = wiring.clone / declaration.path / "_", str(Path(declaration.path).parent)
    if wiring.tracks(f"{declaration.path}/_") or stubs.is_symlink() or stubs.parent.is_symlink():
        return Fault(f"{cause}, and installing husky would overwrite your files in {declaration.path}/_")
    program = programs.locate("husky", wiring, package)
    if not program or not find_program("node"):
        return Fault(f"{cause}, and {'node' if program else 'husky'} was not found")
    before_9 = (program.parent.parent / "husky" / "lib" / "bin.js").is_file()
    run: Step = ("run", package, "husky", *(["install"] if before_9 else []), declaration.path)
    steps = (*(() if ours else unset_path(wiring)), ("keep", str(stubs)), run)
    displaced = live_hooks(wiring.folder) if not ours else []
    caution = f"your own {', '.join(displaced)} would stop running" if displaced else None
    was_installed = ours or (stubs / "h").is_file() or (stubs / "husky.sh").is_file()
    return Fault(cause, steps, "install the hooks with husky", was_installed, caution)
