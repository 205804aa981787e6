"""What programs need in order to run: the toolchains behind a PATH, without the secrets that lie beside them."""

import os
import re
import shutil
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import fleet
from fleet.process.runner import Job

SYSTEM = tuple(
    Path("/", name)
    for name in "usr bin sbin lib lib32 lib64 libx32 etc opt sys snap nix/store gnu/store run/current-system".split()
)

_PACKAGES = ("nightdesk", "lenses", "drain", "brief", "gate", "fleet")
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# Named one by one, because the rest of such a folder is where credentials.toml, etc/npmrc and .condarc are.
_PARTS = re.compile(
    r"s?bin|lib(32|64|exec)?|include|share|pyvenv\.cfg|conda-meta|\w+-conda-linux-gnu|Cellar|opt"
    r"|shims|versions?|plugins|installs"
)
_WHOLE_IF_IT_HAS = ("pkg/tool", "lib/jvm.cfg")  # Go and Java
_SHEBANG = re.compile(rb"#! *(/\S+)")


class Tools:
    """Nothing is inferred from a program that lies directly in a `private` folder, or in that folder's bin."""

    def __init__(self, private: Iterable[Path]) -> None:
        self._private = {_real(path) for path in private}
        self._known: dict[tuple[str, str], list[Path]] = {}

    def needed_by(self, job: Job) -> list[Path]:
        path, program = job.env.get("PATH", ""), job.command[0]
        folders = [folder for folder in path.split(os.pathsep) if folder.startswith("/")]
        found = shutil.which(program, path=os.pathsep.join(folders))
        home = job.env.get("HOME", "")
        rustup = job.env.get("RUSTUP_HOME") or Path(home, ".rustup")
        shown = [*self._behind("program", sys.executable), *_own_code()]
        shown += [Path(rustup, "toolchains"), Path(rustup, "settings.toml"), Path(home, ".tool-versions")]
        shown += [each for folder in folders for each in self._behind("folder", folder)]
        if found and found.startswith("/"):
            shown += self._behind("program", found)
        return list(dict.fromkeys(shown))

    def _behind(self, kind: str, path: str) -> list[Path]:
        if (kind, path) not in self._known:
            search = _Search(self._private)
            (search.folder if kind == "folder" else search.program)(Path(path))
            self._known[kind, path] = search.shown
        return self._known[kind, path]


class _Search:
    def __init__(self, private: set[Path]) -> None:
        self.shown: list[Path] = []
        self._private = private
        self._seen: set[Path] = set()

    def folder(self, path: Path) -> None:
        """A folder of programs, its toolchain, and wherever its links and scripts lead."""
        real = _real(path)
        if real in self._private or real == real.parent or not self._is_new(path):
            return
        self.shown.append(path)
        system = _in_system(real)
        if not system:
            self._toolchain(real)
        for entry in _entries(real):
            if entry.is_symlink():
                self.program(Path(entry.path))
            elif not system:
                self._interpreter(Path(entry.path))

    def program(self, path: Path) -> None:
        real = _real(path)
        if (_in_system(real) and _in_system(path)) or not _is_program(real) or not self._is_new(path):
            return
        self.shown.append(path)
        for folder in (path.parent, real.parent):
            if not _in_system(folder) and (folder.name in _PROGRAM_FOLDERS or "node_modules" in folder.parts):
                self.folder(folder)
        self._interpreter(real)

    def _interpreter(self, script: Path) -> None:
        if _is_program(script):
            with suppress(OSError), script.open("rb") as file:
                if named := _SHEBANG.match(file.read(256).partition(b"\0")[0]):
                    self.program(Path(os.fsdecode(named[1])))

    def _toolchain(self, folder: Path) -> None:
        root = folder.parent
        if "node_modules" in folder.parts:
            self.shown.append(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))
        if folder.name not in _PROGRAM_FOLDERS or root in self._private:
            return
        if any(os.access(root / sign, os.F_OK) for sign in _WHOLE_IF_IT_HAS):
            self.shown.append(root)
        parts = {entry.name for entry in _entries(root) if _PARTS.fullmatch(entry.name)}
        if root.name == ".local":
            parts &= {"bin", "lib", "libexec", "include"}  # Its share holds every program's data, keyrings too.
        if "conda-meta" in parts:
            parts.add("ssl")
        self.shown += [root / part for part in parts]
        with suppress(OSError):  # A venv made with --copies has no link to its Python.
            if home := re.search(rb"^home *= *(/.*)", (root / "pyvenv.cfg").read_bytes(), re.MULTILINE):
                self.folder(Path(os.fsdecode(home[1])))

    def _is_new(self, path: Path) -> bool:
        new = path not in self._seen
        self._seen.add(path)
        return new


def _own_code() -> Iterator[Path]:
    """Package by package: in an editable install, the folder above them is somebody's clone."""
    yield from (Path(fleet.__file__).parent.with_name(package) for package in _PACKAGES)
    yield from map(Path, (sysconfig.get_path("stdlib"), *site.getsitepackages()))
    if site.ENABLE_USER_SITE:
        yield Path(site.getusersitepackages())


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError):
        return list(os.scandir(folder))
    return []


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def _in_system(path: Path) -> bool:
    return f"{path}/".startswith(tuple(f"{folder}/" for folder in SYSTEM))
