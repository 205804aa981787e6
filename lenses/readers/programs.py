"""Finding the owner's programs even when a timer started us, with almost nothing on PATH."""

import os
import shutil
from pathlib import Path

_HOME_FOLDERS = (
    ".local/bin", "bin", ".cargo/bin", "go/bin", ".pixi/bin", ".nix-profile/bin", ".volta/bin",
    ".local/share/mise/shims", ".asdf/shims", ".pyenv/shims", ".nvm/versions/node/*/bin",
)  # fmt: skip
_SYSTEM_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/snap/bin")


def search_path() -> str:
    """Return PATH followed by the folders that a login shell usually adds to it. Relative folders are left out."""
    folders = list(os.get_exec_path())
    for pattern in _HOME_FOLDERS:
        folders += [str(folder) for folder in sorted(Path.home().glob(pattern), reverse=True)]
    folders += _SYSTEM_FOLDERS
    return os.pathsep.join(folder for folder in folders if folder.startswith("/"))


def find_program(name: str) -> Path | None:
    """Return the program's path on `search_path`, or None if it is not installed."""
    found = shutil.which(name, path=search_path())
    return Path(found) if found else None
