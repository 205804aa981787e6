"""What programs need in order to run: the toolchains behind a PATH, without the secrets that lie beside them."""

import os
import re
import shutil
import site
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import fleet
from fleet.process.runner import Job

# Every sandbox sees these whole, read-only.
SYSTEM_FOLDERS = tuple(
    Path("/", name)
    for name in "usr bin sbin lib lib32 lib64 libx32 etc opt sys snap nix/store gnu/store run/current-system".split()
)
_SYSTEM_PREFIXES = tuple(f"{folder}/" for folder in SYSTEM_FOLDERS)

_OWN_PACKAGES = ("nightdesk", "lenses", "drain", "brief", "gate", "fleet")
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# What is shown of a toolchain's folder. They are named one by one, because the rest of such a folder is where
# credentials.toml, etc/npmrc and .condarc are.
_TOOLCHAIN_PARTS = re.compile(
    r"s?bin|lib(32|64|exec)?|include|share|pyvenv\.cfg|conda-meta|\w+-conda-linux-gnu|Cellar|opt"
    r"|shims|versions?|plugins|installs"
)
_SHOWN_WHOLE_IF_IT_HAS = ("pkg/tool", "lib/jvm.cfg")  # Go and Java
_SHEBANG = re.compile(rb"#! *(/\S+)")
_VENV_HOME = re.compile(rb"^home *= *(/.*)", re.MULTILINE)


class ToolFinder:
    """Finds the paths that a job's programs need, and remembers them for later jobs.

    Nothing is inferred from a program that lies directly in a `private` folder, or in that folder's bin.
    """

    def __init__(self, private: Iterable[Path]) -> None:
        self._private = {_real_path(path) for path in private}
        self._found: dict[tuple[str, str], list[Path]] = {}

    def needed_by(self, job: Job) -> list[Path]:
        """Return the paths that a sandbox must show for the supervisor, the job's program and its whole PATH."""
        needed = [*self._search("program", sys.executable), *_own_code(), *_version_manager_files(job)]
        folders = [folder for folder in job.env.get("PATH", "").split(os.pathsep) if folder.startswith("/")]
        for folder in folders:
            needed += self._search("folder", folder)
        program = shutil.which(job.command[0], path=os.pathsep.join(folders))
        if program and program.startswith("/"):
            needed += self._search("program", program)
        return list(dict.fromkeys(needed))

    def _search(self, kind: Literal["folder", "program"], path: str) -> list[Path]:
        if (kind, path) not in self._found:
            search = _ToolSearch(self._private)
            if kind == "folder":
                search.add_folder(Path(path))
            else:
                search.add_program(Path(path))
            self._found[kind, path] = search.needed
        return self._found[kind, path]


class _ToolSearch:
    """One walk from a program or a folder of programs, through links and `#!` lines, that collects `needed`."""

    def __init__(self, private: set[Path]) -> None:
        self.needed: list[Path] = []
        self._private = private
        self._visited: set[Path] = set()

    def add_folder(self, path: Path) -> None:
        """Add a folder of programs, its toolchain, and wherever its links and scripts lead."""
        real = _real_path(path)
        is_root = real == real.parent
        if path in self._visited or real in self._private or is_root:
            return
        self._visited.add(path)
        self.needed.append(path)
        in_system = _is_in_system(real)
        if not in_system:
            self._add_toolchain(real)
        for entry in _list_folder(real):
            if entry.is_symlink():
                self.add_program(Path(entry.path))
            elif not in_system:
                self._add_interpreter(Path(entry.path))

    def add_program(self, path: Path) -> None:
        """Add a program, its interpreter, and the folders of programs that it and its link's target lie in."""
        real = _real_path(path)
        is_always_shown = _is_in_system(real) and _is_in_system(path)
        if is_always_shown or path in self._visited or not _is_program(real):
            return
        self._visited.add(path)
        self.needed.append(path)
        for folder in (path.parent, real.parent):
            holds_programs = folder.name in _PROGRAM_FOLDERS or "node_modules" in folder.parts
            if holds_programs and not _is_in_system(folder):
                self.add_folder(folder)
        self._add_interpreter(real)

    def _add_interpreter(self, script: Path) -> None:
        """Add the program that a script's `#!` line names."""
        if not _is_program(script):
            return
        with suppress(OSError), script.open("rb") as file:
            start = file.read(256).partition(b"\0")[0]
            shebang = _SHEBANG.match(start)
            if shebang:
                self.add_program(Path(os.fsdecode(shebang[1])))

    def _add_toolchain(self, folder: Path) -> None:
        """Add what lies beside a folder of programs and belongs to them, such as the `lib` beside a `bin`."""
        if "node_modules" in folder.parts:
            depth = folder.parts.index("node_modules") + 1
            self.needed.append(Path(*folder.parts[:depth]))
        root = folder.parent
        if folder.name not in _PROGRAM_FOLDERS or root in self._private:
            return
        if any(os.access(root / sign, os.F_OK) for sign in _SHOWN_WHOLE_IF_IT_HAS):
            self.needed.append(root)
        parts = {entry.name for entry in _list_folder(root) if _TOOLCHAIN_PARTS.fullmatch(entry.name)}
        if root.name == ".local":
            parts &= {"bin", "lib", "libexec", "include"}  # Its share holds every program's data, keyrings too.
        if "conda-meta" in parts:
            parts.add("ssl")
        self.needed += [root / part for part in parts]
        with suppress(OSError):  # A venv made with --copies has no link to its Python, so its config is read.
            python_folder = _VENV_HOME.search((root / "pyvenv.cfg").read_bytes())
            if python_folder:
                self.add_folder(Path(os.fsdecode(python_folder[1])))


def _own_code() -> list[Path]:
    """Return nightdesk's packages and the libraries of its Python.

    The packages are named one by one: in an editable install, the folder above them is somebody's clone.
    """
    above_packages = Path(fleet.__file__).parent.parent
    paths = [above_packages / package for package in _OWN_PACKAGES]
    paths.append(Path(sysconfig.get_path("stdlib")))
    paths += map(Path, site.getsitepackages())
    if site.ENABLE_USER_SITE:
        paths.append(Path(site.getusersitepackages()))
    return paths


def _version_manager_files(job: Job) -> list[Path]:
    """Return what the shims of rustup and asdf read from the user's home."""
    home = job.env.get("HOME", "")
    rustup = job.env.get("RUSTUP_HOME") or Path(home, ".rustup")
    return [Path(rustup, "toolchains"), Path(rustup, "settings.toml"), Path(home, ".tool-versions")]


def _list_folder(folder: Path) -> list[os.DirEntry[str]]:
    """Return a folder's entries, or none if it cannot be read."""
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def _is_in_system(path: Path) -> bool:
    return f"{path}/".startswith(_SYSTEM_PREFIXES)
