"""Finding which git hooks a commit declares, and with which hook manager."""

import re
from collections import defaultdict
from typing import Any, Literal

from msgspec import Struct

from fleet.errors import BadInput
from lenses.readers import plain_json5
from lenses.readers.limits import PastLimit, check_size
from lenses.readers.vendored import is_in_tests, is_sample, is_vendored
from lenses.view import CommitView, UnreadableFile

Manager = Literal["pre-commit", "husky", "lefthook", "folder"]  # "folder" is tracked scripts with no manager.

HOOKS = frozenset(
    "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg "
    "post-commit pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc".split()
)
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"

_LEFTHOOK_SUFFIXES = ("yml", "yaml", "json", "jsonc", "toml")
# Of a manager's config files, the first that exists is read.
_CONFIG_FILES: dict[Manager, list[str]] = {
    "pre-commit": [PRE_COMMIT_CONFIG, "prek.toml", ".pre-commit-config.yml"],
    "lefthook": [f"{prefix}lefthook.{suffix}" for suffix in _LEFTHOOK_SUFFIXES for prefix in ("", ".", ".config/")],
}
_STUBBED_FOLDERS = (".husky", ".vite-hooks")
_USUAL_FOLDER = re.compile(r"([^/]+/)?(\.husky|\.vite-hooks|[._]?(git[-_]?)?hooks)")
_OLD_STAGE_NAMES = {"commit": "pre-commit", "merge-commit": "pre-merge-commit", "push": "pre-push"}


class Declaration(Struct, frozen=True):
    """The hooks that one manager's config, or one folder of scripts, declares. `problem` says why it cannot be read."""

    manager: Manager
    path: str
    hooks: tuple[str, ...]
    problem: str | None = None
    needs_hooks_path: bool = False
    """Whether it is a folder with an unusual name, which declares hooks only if core.hooksPath leads to it."""

    @property
    def is_config(self) -> bool:
        """Whether `path` is a config file, and not a folder of scripts."""
        return self.manager in _CONFIG_FILES

    def file_for(self, hook: str) -> str:
        """Return the tracked file that says what this hook does."""
        return self.path if self.is_config else f"{self.path}/{hook}"


def declarations_in(view: CommitView) -> list[Declaration]:
    """Return the commit's declarations that name a hook or cannot be read. Cached for the commit."""
    return [declaration for declaration in possible_declarations_in(view) if not declaration.needs_hooks_path]


def possible_declarations_in(view: CommitView) -> list[Declaration]:
    """Like `declarations_in`, with every other folder that holds a script with a hook's name."""
    return view.remembered(_find_declarations, list[Declaration])


def parse_config(manager: Manager, path: str, content: bytes) -> Declaration:
    """Parse a manager's config file. A failure is returned as the declaration's `problem`."""
    try:
        config = _load_config(path, content.decode("utf-8-sig", "replace")) or {}
        hooks = _pre_commit_hooks(config) if manager == "pre-commit" else _lefthook_hooks(config)
        return Declaration(manager, path, tuple(sorted(hooks & HOOKS)))
    except PastLimit as error:
        return Declaration(manager, path, hooks=(), problem=str(error))
    except (BadInput, ValueError, TypeError, AttributeError, RecursionError):
        return Declaration(manager, path, hooks=(), problem=f"it is not a valid {manager} config")


def _find_declarations(view: CommitView) -> list[Declaration]:
    declarations = _config_declarations(view) + _folder_declarations(view)
    return [declaration for declaration in declarations if declaration.hooks or declaration.problem]


def _config_declarations(view: CommitView) -> list[Declaration]:
    declarations = []
    for manager, names in _CONFIG_FILES.items():
        path = next((name for name in names if name in view.files), None)
        if not path:
            continue
        try:
            content = view.content(view.symlinks.get(path, path))
        except UnreadableFile as error:
            declarations.append(Declaration(manager, path, hooks=(), problem=str(error)))
        else:
            declarations.append(parse_config(manager, path, content))
    return declarations


def _folder_declarations(view: CommitView) -> list[Declaration]:
    hooks_by_folder = defaultdict(list)
    for path, file in view.files.items():
        folder, _, hook = path.rpartition("/")
        if hook not in HOOKS or not folder or folder.endswith("/_") or not file.regular:
            continue
        if not (is_vendored(path) or is_sample(path) or is_in_tests(path)):
            hooks_by_folder[folder].append(hook)
    declarations = []
    for folder, hooks in hooks_by_folder.items():
        manager: Manager = "husky" if folder.endswith(_STUBBED_FOLDERS) else "folder"
        is_usual = bool(_USUAL_FOLDER.fullmatch(folder))
        declarations.append(Declaration(manager, folder, tuple(hooks), needs_hooks_path=not is_usual))
    return declarations


def _load_config(path: str, text: str) -> Any:
    # The parsers are slow to import, and are not needed once the commit's declarations are cached.
    import tomli

    from lenses.readers import plain_yaml

    if path.endswith((".json", ".jsonc")):
        return plain_json5.load(text)
    check_size(len(text))
    return tomli.loads(text) if path.endswith(".toml") else plain_yaml.load(text)


def _pre_commit_hooks(config: Any) -> set[str]:
    """Return the git hooks that a pre-commit config needs.

    For each check, these are its stages that a plain `pre-commit install` sets up. If there are none, all of its
    stages count, since it would otherwise never run.
    """
    installed_by_default = set(config.get("default_install_hook_types") or ["pre-commit"])
    needed: set[str] = set()
    for repository in config.get("repos") or []:
        for check in repository.get("hooks") or []:
            written = check.get("stages") or config.get("default_stages") or installed_by_default
            stages = {_OLD_STAGE_NAMES.get(stage, stage) for stage in written}
            needed |= (stages & installed_by_default) or stages
    return needed


def _lefthook_hooks(config: Any) -> set[str]:
    """Return the names of the config's sections that are neither empty nor switched off."""
    sections = {name: section for name, section in config.items() if isinstance(section, dict) and section}
    return {name for name, section in sections.items() if section.get("skip") is not True}
