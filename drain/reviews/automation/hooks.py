"""The tracked files that git hooks are made of: their scripts, their managers' configs, and what those call."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from drain.reviews.automation import calls
from drain.reviews.automation.live_hooks import ALL_HOOKS, LiveHooks
from drain.reviews.automation.places import Places, from_root_and_folder, lines_under, text_of
from fleet.errors import DeskError
from fleet.git.clone import Clone
from lenses.commands.follow import FollowedScript
from lenses.commands.model import CallContext, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import bounded
from lenses.stale_gate.clone_hooks import read_text
from lenses.view import CommitView

_USUAL_NAMES = re.compile(
    rf"""
    ([^/]+/){{0,2}}(
        (\.husky|\.cargo-husky|[._]?git[-_]?hooks|\.hooks|\.lefthook(-local)?)(/.*)?
      | hooks/({"|".join(ALL_HOOKS)})
      | \.pre-commit-config\.ya?ml | prek\.toml | \.overcommit\.yml | captainhook\.json | hk\.pkl
      | \.?lefthook(-local)?\.(ya?ml|toml|jsonc?)
      | (\.huskyrc|husky\.config|\.?simple-git-hooks|\.lintstagedrc|lint-staged\.config)(\.([cm]?[jt]s|json|ya?ml))?
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_SCRIPT_NAME = re.compile(r"[^.]+(?<!file)|.+\.(ba|z)?sh")  # A Makefile and its like are followed by target.
_MANIFEST = "package.json"
_MANIFEST_KEYS = ("simple-git-hooks", "husky", "lint-staged", "gitHooks", "pre-commit", "pre-push")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_COMMAND_KEYS = ("entry", "run", "extends")


class Reach(Places):
    """The places that some scripts lead to. `runs_package_scripts` says that one of them calls npm or its like."""

    def __init__(self, view: CommitView, live: LiveHooks | None, usual_names: re.Pattern[str] | None = None) -> None:
        super().__init__(view, usual_names)
        self.runs_package_scripts = False
        self._live = live
        self._project_files = ProjectFiles(view)

    def add_file(self, path: str) -> None:
        """Add what a tracked script or config calls."""
        text = text_of(self.view, path)
        folder, name = posixpath.split(path)
        if name.endswith((".yml", ".yaml")):
            folders = [folder]
            for line in lines_under(text, _COMMAND_KEYS):
                is_quoted = line.startswith(("'", '"')) and line.endswith(line[0])
                self.add_script(line[1:-1] if is_quoted else line, folders)
        elif _SCRIPT_NAME.fullmatch(name):
            self.add_script(text, [folder])
        elif _USUAL_NAMES.fullmatch(path.casefold()):
            self._add_strings(text, [folder])

    def add_script(self, script: str, folders: list[str]) -> None:
        """Add what a script calls. A relative name may start at the root, or in `folders`, which each `cd` adds to."""
        if not calls.is_shell(script):
            self._add_strings(script, folders)
            return
        for words in calls.commands_in(script):
            if words[0] == "cd":
                folders += words[1:2]
            self._add_command(words, folders)
            if words[0] in ("make", *_PACKAGE_MANAGERS):
                for inner in self._commands_behind(words):
                    self._add_command(inner, folders)

    def _add_strings(self, text: str, folders: list[str]) -> None:
        """Add what a text that is no shell script calls, by taking each of its strings for a command."""
        for string in calls.strings_in(text):
            if "*" not in string.partition(" ")[0] and not string.startswith("#!"):
                self.add_script(string, folders)

    def _add_command(self, words: list[str], folders: list[str]) -> None:
        self.runs_package_scripts |= words[0] in _PACKAGE_MANAGERS
        for name in calls.files_run_by(words):
            paths = from_root_and_folder(name, folders)
            if self._live and name.startswith("/"):
                paths += self._live.paths_in_tree(Path(name))
            for path in paths:
                if posixpath.normpath(path) not in self.view.folders or words[0] in ("go", "node"):
                    self.add(path)

    def _commands_behind(self, words: list[str]) -> list[list[str]]:
        """Return the commands that a make target or a package's script comes to."""
        try:
            with bounded():
                followed = FollowedScript(self._project_files, ShellScript(shlex.join(words), CallContext()))
        except DeskError:
            return []
        return [inner for command in followed.commands for inner in calls.commands_in(command)]


def find_reach(view: CommitView, clone: Clone | None) -> Reach:
    """Return the places of the hooks that the commit declares, and of those that are live in the owner's clone."""
    live = LiveHooks(clone) if clone else None
    reach = Reach(view, live, _USUAL_NAMES)
    if live:
        _add_live_hooks(reach, live)
    for command in calls.strings_in(json.dumps(_hook_settings(view, _MANIFEST, with_scripts=False))):
        if not command.startswith("*"):
            reach.add_script(command, [])
    reach.follow(reach.add_file)
    return reach


def find_reach_of_config(view: CommitView, live: LiveHooks) -> Reach:
    """Return the places that the commands in git's config lead to. Turning the hooks' folder off does not stop them."""
    reach = Reach(view, live)
    for command in live.configured_commands():
        reach.add_script(command, [])
    reach.follow(reach.add_file)
    return reach


def changed_manifests(reach: Reach, before: CommitView, after: CommitView, changed: Iterable[str]) -> list[str]:
    """Return each changed package.json whose hooks differ, or whose scripts do while a hook runs those."""
    manifests = []
    for path in changed:
        if posixpath.basename(path) != _MANIFEST:
            continue
        with_scripts = reach.runs_package_scripts and path == _MANIFEST
        old = _hook_settings(before, path, with_scripts=with_scripts)
        if old != _hook_settings(after, path, with_scripts=with_scripts):
            manifests.append(path)
    return manifests


def _add_live_hooks(reach: Reach, live: LiveHooks) -> None:
    for file in live.files():
        paths = live.paths_in_tree(file)
        for path in paths:
            reach.add(path)
        reach.add_script(read_text(file), [posixpath.dirname(path) for path in paths])
    for folder in live.paths_in_tree(live.folder):
        if "hook" in posixpath.basename(folder).lower():  # Any other folder may hold more than hooks.
            reach.add(folder)
    for command in live.configured_commands():
        reach.add_script(command, [])


def _hook_settings(view: CommitView, path: str, *, with_scripts: bool) -> list[object]:
    """Return the values that a package.json has for the keys of the hook managers."""
    try:
        manifest = json.loads(text_of(view, path))
    except (ValueError, RecursionError):
        manifest = {}
    table = manifest if isinstance(manifest, dict) else {}
    keys = (*_MANIFEST_KEYS, "scripts") if with_scripts else _MANIFEST_KEYS
    return [table.get(key) for key in keys]
