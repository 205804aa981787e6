"""A `Locker` for each package manager, and finding those that a project has."""

from collections.abc import Callable

from drain.locks.lockers.base import Locker
from drain.locks.lockers.cargo import CargoLocker
from drain.locks.lockers.go import GoLocker
from drain.locks.lockers.npm import NpmLocker
from drain.locks.lockers.pip import PipLocker, is_compiled
from drain.locks.lockers.pnpm import PnpmLocker
from drain.locks.lockers.poetry import PoetryLocker
from drain.locks.lockers.requirements import RequirementsLocker
from drain.locks.lockers.uv import UvLocker
from drain.locks.lockers.yarn import YarnLocker
from drain.workspace.scratch import Scratch
from fleet.ecosystems.managers import managers
from lenses.advisory.bots import Bots
from lenses.advisory.locks import locks_in
from lenses.view import CommitView

LOCKERS: dict[str, type[Locker]] = {
    "uv.lock": UvLocker,
    "poetry.lock": PoetryLocker,
    "package-lock.json": NpmLocker,
    "npm-shrinkwrap.json": NpmLocker,
    "pnpm-lock.yaml": PnpmLocker,
    "yarn.lock": YarnLocker,
    "go.mod": GoLocker,
    "Cargo.lock": CargoLocker,
}


def lock_paths(view: CommitView) -> dict[str, type[Locker]]:
    """Return the locks at the project's top, and its compiled requirements. Those that others build on come first."""
    found = {path: locker for path, locker in LOCKERS.items() if path in view.files and view.files[path].regular}
    compiled = [lock.path for lock in locks_in(view) if lock.format == "requirements"]
    compiled = [path for path in compiled if is_compiled(view.text(path))]
    compiled.sort(key=lambda path: sum(other.rpartition("/")[2] in _comments(view, path) for other in compiled))
    return found | dict.fromkeys(compiled, PipLocker)


def _comments(view: CommitView, path: str) -> str:
    """Return the `# via` comments of a compiled file, which name the files that constrain it."""
    return "".join(line for line in view.text(path).splitlines() if line.startswith(" ") and "#" in line)


def lockers(scratch: Scratch) -> list[Locker]:
    """Return a locker for each lock that is in use. One that a former package manager left behind has none."""
    installs = _installs(scratch)
    found = lock_paths(scratch.view).items()
    return [
        kind(scratch, path, installs.get(path, "")) for path, kind in found if path in installs or kind is PipLocker
    ]


def locker_of(scratch: Scratch, path: str) -> Locker | None:
    """Return the locker of a lock that the advisory lens reads, or None if another package manager has taken over."""
    if path not in LOCKERS:
        kind = PipLocker if is_compiled(scratch.view.text(path)) else RequirementsLocker
        return kind(scratch, path, "")
    install = _installs(scratch).get(path)
    return LOCKERS[path](scratch, path, install) if install else None


def _installs(scratch: Scratch) -> dict[str | None, str]:
    """Return the frozen install of each lock that is in use."""
    found = managers(scratch.root)
    return {manager.manifest if manager.name == "go" else manager.lock: manager.install for manager in found}


def bots_by_lock(view: CommitView) -> dict[str, str | None]:
    """Return each lock with the name of the bot that updates it, if any."""
    bots = Bots(view)
    return {path: bots.covering(path, kind.FORMAT) for path, kind in lock_paths(view).items()}


def missing_manager(view: CommitView, is_installed: Callable[[str], bool]) -> str | None:
    """Return the program that the first lock needs, unless some lock's program is installed or can be fetched."""
    kinds = list(lock_paths(view).values())
    programs = [program for kind in kinds for program in (kind.PROGRAM, *kind.FETCHED_BY)]
    return None if not programs or any(map(is_installed, programs)) else programs[0]
