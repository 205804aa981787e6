"""Reading where git looks for hooks in the owner's clone, and what it finds there."""

import hashlib
import os
from pathlib import Path

from fleet.git.command import Git
from lenses.readers.blobs import MAX_BYTES
from lenses.stale_gate.declared import HOOKS
from lenses.stale_gate.scripts import code_of, is_stub

_HOOKS_PATH_KEY = "core.hookspath"  # git lists its keys in small letters.


class CloneHooks:
    """The hook setup of the owner's clone, as git sees it."""

    root: Path
    common_dir: Path
    """The `.git` folder, which linked worktrees share."""
    active_folder: Path
    """Where git looks for hooks."""
    default_folder: Path
    """Where git would look with no core.hooksPath."""
    hooks_path: str | None
    """The value of core.hooksPath that is in force."""
    hooks_path_scopes: list[str]
    """The configs that set core.hooksPath, such as "local" or "global"."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = Git(root, hooks=True)  # Otherwise git would answer about the desk's own core.hooksPath.
        reply = self.git.text("rev-parse", "--is-inside-work-tree", "--git-common-dir", "--git-path", "hooks")
        is_inside_work_tree, common_dir, hooks_folder = reply.split("\n")
        self.is_bare = is_inside_work_tree != "true"
        self.common_dir = (root / common_dir).resolve()
        self.default_folder = self.common_dir / "hooks"
        settings = _read_hook_settings(self.git)
        self._settings = [(key, value) for _, key, value in settings]
        self.hooks_path_scopes = [scope for scope, key, _ in settings if key == _HOOKS_PATH_KEY]
        self.hooks_path = dict(self._settings).get(_HOOKS_PATH_KEY)
        self.active_folder = Path("/") if self.hooks_path == "" else root / hooks_folder

    def looks_in(self, folder: Path) -> bool:
        """Whether git looks for hooks in this folder."""
        return os.path.realpath(self.active_folder) == os.path.realpath(folder)

    def code_run_for(self, hook: str) -> str:
        """Return the scripts and commands that git would run for this hook, without their comments."""
        parts = []
        if is_executable(self.active_folder / hook):
            script = read_text(self.active_folder / hook)
            parts.append(script)
            if is_stub(script) and read_bytes(self.active_folder / "h"):
                parts.append(read_text(self.active_folder.parent / hook))
        parts += self._configured_commands(hook)
        return "\n".join(map(code_of, parts))

    def _configured_commands(self, hook: str) -> list[str]:
        """Return the commands that git's config gives this hook, as `hook.NAME.event` and `hook.NAME.command`."""
        values = dict(self._settings)
        commands = []
        for key, value in self._settings:
            if not key.endswith(".event") or value != hook:
                continue
            section = key.removesuffix(".event")
            if values.get(f"{section}.enabled", "").lower() not in ("false", "no", "off", "0"):
                commands.append(values.get(f"{section}.command", ""))
        # A git that has no `hook list` ignores these settings.
        if commands and self.git.run("hook", "list", hook, ok=(0, 1, 129)).returncode != 0:
            return []
        return commands

    def why_keep_hooks_path(self) -> str | None:
        """Return why only the owner may change core.hooksPath. None if it is unset, redundant or leads to no hook."""
        for scope in self.hooks_path_scopes:
            if scope not in ("local", "worktree"):
                return f"core.hooksPath is set in your {scope} git config"
        if self.hooks_path == os.devnull:
            return f"hooks are switched off, with core.hooksPath set to {os.devnull}"
        if not self.looks_in(self.default_folder) and executable_hooks(self.active_folder):
            return f"core.hooksPath leads to other hooks, in {self.hooks_path}"
        return None

    def tracks(self, path: str) -> bool:
        """Whether the clone tracks this file, or any file in this folder."""
        return bool(self.git.names("ls-files", "-z", "--", path, env={"GIT_LITERAL_PATHSPECS": "1"}))


def _read_hook_settings(git: Git) -> list[tuple[str, str, str]]:
    """Return `(scope, key, value)` for core.hooksPath and each `hook.*` setting. A later one overrides an earlier."""
    listing = git.run("config", "-z", "--show-scope", "--get-regexp", r"^(core\.hookspath$|hook\.)", ok=(0, 1))
    fields = os.fsdecode(listing.stdout).split("\0")[:-1]
    settings = []
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        key, _, value = setting.partition("\n")
        settings.append((scope, key, value))
    return settings


def is_executable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)


def executable_hooks(folder: Path) -> list[str]:
    return sorted(hook for hook in HOOKS if is_executable(folder / hook))


def read_bytes(path: Path) -> bytes:
    """Return up to MAX_BYTES of a file, or no bytes if there is no file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_BYTES))


def read_text(path: Path) -> str:
    return os.fsdecode(read_bytes(path))


def fingerprint(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()
