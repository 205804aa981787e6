"""The hooks that a commit declares, and with which manager."""

import json
import re
from collections import defaultdict
from typing import Any, Literal

from msgspec import Struct

from fleet.errors import BadInput
from lenses.readers.limits import PastLimit, check_size
from lenses.readers.vendored import SAMPLES
from lenses.view import CommitView, UnreadableFile

Manager = Literal["pre-commit", "husky", "lefthook", "folder"]

HOOKS = frozenset(
    "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg "
    "post-commit pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc".split()
)
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"

_CONFIGS: dict[Manager, list[str]] = {
    "pre-commit": [PRE_COMMIT_CONFIG, "prek.toml", ".pre-commit-config.yml"],
    "lefthook": [
        f"{start}lefthook.{end}" for end in ("yml", "yaml", "json", "jsonc", "toml") for start in ("", ".", ".config/")
    ],
}
_SCRIPT = re.compile(r"((?:[^/]+/)?(?:\.husky|[._]?(?:git[-_]?)?hooks))/([a-z-]+)")
_OLD_STAGES = {"commit": "pre-commit", "merge-commit": "pre-merge-commit", "push": "pre-push"}
_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\])*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_JSON_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*+"?)|,(?=\s*[]}])')


class Declaration(Struct, frozen=True):
    """`path` is a manager's config, or a folder of scripts. `problem` says why it cannot be understood."""

    manager: Manager
    path: str
    hooks: tuple[str, ...]
    problem: str | None = None

    @property
    def is_config(self) -> bool:
        return self.manager in _CONFIGS

    def file(self, hook: str) -> str:
        """The tracked file that says what this hook does."""
        return self.path if self.is_config else f"{self.path}/{hook}"


def declarations_in(view: CommitView) -> list[Declaration]:
    return view.remembered(_declarations, list[Declaration])


def configured(manager: Manager, path: str, content: bytes) -> Declaration:
    try:
        config = _load(path, content.decode("utf-8-sig", "replace")) or {}
        hooks = _stages(config) if manager == "pre-commit" else _sections(config)
        return Declaration(manager, path, tuple(sorted(hooks & HOOKS)))
    except PastLimit as error:
        return Declaration(manager, path, (), str(error))
    except (BadInput, ValueError, TypeError, AttributeError, RecursionError):
        return Declaration(manager, path, (), f"it is not a valid {manager} config")


def _declarations(view: CommitView) -> list[Declaration]:
    found = []
    for manager, names in _CONFIGS.items():
        if path := next((name for name in names if name in view.files), None):
            try:
                found.append(configured(manager, path, view.content(view.symlinks.get(path, path))))
            except UnreadableFile as error:
                found.append(Declaration(manager, path, (), str(error)))
    folders = defaultdict(list)
    for path, file in view.files.items():
        if (match := _SCRIPT.fullmatch(path)) and match[2] in HOOKS and file.regular and not SAMPLES.search(path):
            folders[match[1]].append(match[2])
    for folder, hooks in folders.items():
        found.append(Declaration("husky" if folder.endswith(".husky") else "folder", folder, tuple(hooks)))
    return [declaration for declaration in found if declaration.hooks or declaration.problem]


def _load(path: str, text: str) -> Any:
    import tomli

    from lenses.readers import plain_yaml

    check_size(len(text))
    if path.endswith((".json", ".jsonc")):
        return json.loads(_JSON_LAST_COMMA.sub(r"\1", _JSON_COMMENT.sub(r"\1", text)))
    return tomli.loads(text) if path.endswith(".toml") else plain_yaml.load(text)


def _stages(config: Any) -> set[str]:
    """Those that a plain `install` sets up and a check uses, and those of each check that would otherwise never run."""
    installed, needed = set(config.get("default_install_hook_types") or ["pre-commit"]), set()
    for repository in config.get("repos") or []:
        for check in repository.get("hooks") or []:
            named = check.get("stages") or config.get("default_stages") or installed
            stages = {_OLD_STAGES.get(stage, stage) for stage in named}
            needed |= stages & installed or stages
    return needed


def _sections(config: Any) -> set[str]:
    return {name for name, hook in config.items() if isinstance(hook, dict) and hook and hook.get("skip") is not True}
