"""Where git looks for hooks in the owner's clone, and what it finds there."""

import hashlib
import os
import re
from pathlib import Path

from fleet.git.command import Git
from lenses.readers.blobs import MAX_BYTES
from lenses.stale_gate.declared import HOOKS


class Wiring:
    """`folder` is where git looks, and `default` where it would with no core.hooksPath."""

    def __init__(self, clone: Path) -> None:
        self.clone = clone
        self.git = Git(clone, hooks=True)  # Or the answers would be about the desk's own core.hooksPath.
        answers = self.git.text("rev-parse", "--is-inside-work-tree", "--git-common-dir", "--git-path", "hooks")
        inside, common, folder = answers.split("\n")
        self.bare = inside != "true"
        self.common = (clone / common).resolve()
        self.default = self.common / "hooks"
        listed = self.git.run("config", "-z", "--show-scope", "--get-regexp", r"^(core\.hookspath$|hook\.)", ok=(0, 1))
        fields = os.fsdecode(listed.stdout).split("\0")[:-1]
        rows = [(scope, *row.partition("\n")[::2]) for scope, row in zip(fields[::2], fields[1::2], strict=True)]
        self._settings = [(key, value) for _, key, value in rows]
        self.scopes = [scope for scope, key, _ in rows if key == "core.hookspath"]
        self.hooks_path = dict(self._settings).get("core.hookspath")
        self.folder = Path("/") if self.hooks_path == "" else clone / folder

    def looks_in(self, folder: Path) -> bool:
        return os.path.realpath(self.folder) == os.path.realpath(folder)

    def code(self, hook: str) -> str:
        """What git would run for this hook, less its comments."""
        parts = [text(self.folder / hook)] if is_live(self.folder / hook) else []
        if parts and (self.folder / "h").is_file():  # husky's stub hands over to the script above it.
            parts.append(text(self.folder.parent / hook))
        events = (key for key, value in self._settings if key.endswith(".event") and value == hook)
        parts += [dict(self._settings).get(key.removesuffix("event") + "command", "") for key in events]
        return without_comments("\n".join(parts))

    def why_path_stays(self) -> str | None:
        """Why only the owner may change core.hooksPath. None where it is unset, redundant or leads to no hook."""
        if shared := [scope for scope in self.scopes if scope not in ("local", "worktree")]:
            return f"core.hooksPath is set in your {shared[0]} git config"
        if self.hooks_path == os.devnull:
            return f"hooks are switched off, with core.hooksPath set to {os.devnull}"
        if not self.looks_in(self.default) and live_hooks(self.folder):
            return f"core.hooksPath leads to other hooks, in {self.hooks_path}"
        return None

    def tracks(self, path: str) -> bool:
        return bool(self.git.names("ls-files", "-z", "--", path, env={"GIT_LITERAL_PATHSPECS": "1"}))


def is_live(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)


def live_hooks(folder: Path) -> list[str]:
    return sorted(hook for hook in HOOKS if is_live(folder / hook))


def content(path: Path) -> bytes:
    """Empty where there is no file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_BYTES))


def text(path: Path) -> str:
    return os.fsdecode(content(path))


def fingerprint(path: Path) -> str:
    return hashlib.sha256(content(path)).hexdigest()


def without_comments(script: str) -> str:
    return re.sub(r"(?m)^[ \t]*#.*", "", script)
