"""Finding the owner's tools from a timer, whose PATH holds almost nothing."""

import os
import shutil
from pathlib import Path

_IN_HOME = (
    ".local/bin", "bin", ".cargo/bin", "go/bin", ".pixi/bin", ".nix-profile/bin", ".volta/bin",
    ".local/share/mise/shims", ".asdf/shims", ".pyenv/shims", ".nvm/versions/node/*/bin",
)  # fmt: skip
_SHARED = ("/usr/local/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/snap/bin")


def search_path() -> str:
    """PATH, then the folders that a login shell usually adds to it."""
    own = [str(folder) for pattern in _IN_HOME for folder in sorted(Path.home().glob(pattern), reverse=True)]
    folders = [*os.get_exec_path(), *own, *_SHARED]
    return os.pathsep.join(folder for folder in folders if folder.startswith("/"))


def installed(name: str) -> Path | None:
    found = shutil.which(name, path=search_path())
    return Path(found) if found else None
