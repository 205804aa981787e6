"""Decides whether an absent path in a config is dead, given the proof that its format asks for."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import basename, dirname
from typing import NamedTuple

from lenses.dead_path.configs.config_path import ConfigPath
from lenses.dead_path.configs.mention import Proof
from lenses.dead_path.intended import IntendedPaths, MissingPath
from lenses.readers.history import PLAIN
from lenses.view import CommitView

_CODE_FILE = re.compile(r"\.(sh|bash|py|[cm]?[jt]sx?|rb|pl|ps1|rs|go|c|h|cpp|java)$")
_NODE_SCRIPT = re.compile(r"\.[cm]?js$")
_SETTINGS_FILE = re.compile(r"\.(toml|lock|cfg|json|ya?ml)$|^build\.rs$")
_CONVENTIONAL_NAME = re.compile(r"^\.|^(setup|conftest|noxfile|build|manage|tasks|conf|index|main)\.|\.config\.")
# Whatever is special in any dialect of glob, besides a plain `*`.
_DIALECT_WILDCARD = re.compile(r"\*\*/|[{(\[].*[\])}]|[?+@!\\]")
_PROOFS_BY_INTENDED_PATH = (Proof.MOVED_OR_TYPO, Proof.MOVED)


class ConfigPathVerdict(NamedTuple):
    """What the evidence says of one absent path. One that is neither dead nor doubtful is not reported."""

    dead: bool = False
    doubtful: bool = False
    was_tracked: bool = False
    intended: str | None = None  # The path that it should name.


class ConfigPathEvidence:
    """What the tree and the history say about some absent paths. History is asked about all of them at once."""

    def __init__(self, view: CommitView, absent: Sequence[ConfigPath]) -> None:
        self._view = view
        self._case_corrections: dict[ConfigPath, str] = {}
        undecided = []
        for config_path in absent:
            correction = self._find_in_other_case(config_path)
            if correction:
                self._case_corrections[config_path] = correction
            elif not _is_packaging_boilerplate(config_path) and self._is_worth_a_walk(config_path):
                undecided.append(config_path)
        # One walk settles the many that were never tracked and have no other way to be dead.
        must_be_in_history = {path.target for path in undecided if _must_have_been_tracked(path)}
        fates = view.history.fates(must_be_in_history, view.has)
        candidates = [path for path in undecided if not _must_have_been_tracked(path) or path.target in fates]
        self._candidates = set(candidates)
        self._intended_paths = IntendedPaths(view, [_as_missing_path(path) for path in candidates])

    def verdict(self, config_path: ConfigPath) -> ConfigPathVerdict:
        if config_path in self._case_corrections:
            return ConfigPathVerdict(dead=True, intended=self._case_corrections[config_path])
        if config_path not in self._candidates:
            return ConfigPathVerdict()
        proof = config_path.mention.proof
        was_tracked = self._intended_paths.was_tracked(_as_missing_path(config_path))
        intended = self._find_intended(config_path, was_tracked)
        if proof is Proof.TRACKED_WITH_LINE:
            dead = was_tracked and self._line_is_older_than_removal(config_path)
        elif proof in _PROOFS_BY_INTENDED_PATH:
            dead = bool(intended)
        else:
            dead = proof is Proof.NONE or was_tracked or bool(intended)
        is_worth_doubt = config_path.mention.doubt_if_unproven or (was_tracked and proof is Proof.MOVED_OR_TYPO)
        return ConfigPathVerdict(
            dead=dead, doubtful=is_worth_doubt and not dead, was_tracked=was_tracked, intended=intended
        )

    def _is_worth_a_walk(self, config_path: ConfigPath) -> bool:
        """Whether to ask history. Most guesses are a build's output, so one needs a tracked file of its name."""
        return not config_path.mention.is_guess or basename(config_path.target) in self._file_names

    @cached_property
    def _file_names(self) -> set[str]:
        return {path.rpartition("/")[2] for path in self._view.files}

    def _find_intended(self, config_path: ConfigPath, was_tracked: bool) -> str | None:
        """Return the path that was meant, if it could also serve in this config."""
        intended = self._intended_paths.find(_as_missing_path(config_path))
        if not intended:
            return None
        marker = config_path.mention.marker
        if marker:
            fits = basename(intended) == marker
            intended = dirname(intended)
        elif was_tracked:
            fits = _is_same_file_type(config_path, intended)
        else:
            fits = _is_likely_typo(config_path, intended)
        if intended and fits and self._glob_matches_in(config_path, intended):
            return intended
        return None

    def _find_in_other_case(self, config_path: ConfigPath) -> str | None:
        """Return the one tracked path that differs from the target only in case."""
        if _must_have_been_tracked(config_path):
            return None
        matches = []
        for path in self._paths_by_lower_case.get(config_path.target.lower(), []):
            kind = "file" if path in self._view.files else "folder"
            if config_path.mention.kind in ("any", kind):
                matches.append(path)
        return matches[0] if len(matches) == 1 else None

    @cached_property
    def _paths_by_lower_case(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in (*self._view.files, *self._view.folders):
            paths.setdefault(path.lower(), []).append(path)
        return paths

    def _glob_matches_in(self, config_path: ConfigPath, folder: str) -> bool:
        """Whether the rest of the mention's glob, if it has one, may match a file in `folder`.

        The files that a glob was for may have gone elsewhere than the rest of their folder. Every wildcard becomes
        a `*`, since no one matcher reads all the dialects: in a workflow `**.js` crosses folders, and `?` needs no
        character of its own.
        """
        mention = config_path.mention
        rest = mention.written.partition(mention.path)[2]
        if mention.spelt or "*" not in rest:
            return True
        widened = _DIALECT_WILDCARD.sub("*", rest).rstrip("/")
        inside = (path.removeprefix(folder) for path in self._view.files if path.startswith(f"{folder}/"))
        return any(fnmatchcase(path, widened) or fnmatchcase(path, f"{widened}/*") for path in inside)

    def _line_is_older_than_removal(self, config_path: ConfigPath) -> bool:
        """Whether the instructions had this line when the path was removed. A later one is about something else."""
        view = self._view
        last_change = view.git.run("rev-list", "-1", view.commit, "--", config_path.target, env=PLAIN)
        removal = last_change.stdout.decode().strip()
        lines = view.content(config_path.file).split(b"\n")
        line = lines[config_path.mention.line - 1].strip()
        if not removal:
            return False
        folder = dirname(config_path.file) or "."
        files = [config_path.file, f"{folder}/AGENTS.md", f"{folder}/CLAUDE.md"]
        search = view.git.run(
            "grep", "-qF", "-f", "-", f"{removal}^", "--", *files, stdin=line, env=PLAIN, ok=(0, 1, 128)
        )
        return search.returncode == 0


def _must_have_been_tracked(config_path: ConfigPath) -> bool:
    return config_path.mention.proof >= Proof.TRACKED


def _as_missing_path(config_path: ConfigPath) -> MissingPath:
    """Return what to ask history about. For a folder with a marker, that is the marker file."""
    mention = config_path.mention
    if mention.marker:
        marker_path = f"{mention.path.rstrip('/')}/{mention.marker}"
        return MissingPath(config_path.file, config_path.start, marker_path, kind="file")
    return MissingPath(config_path.file, config_path.start, mention.path, kind=mention.kind)


def _is_packaging_boilerplate(config_path: ConfigPath) -> bool:
    """Whether a manifest lists this settings file by its bare name, to package it should it be there."""
    mention = config_path.mention
    if not config_path.format.relative_to_file or not mention.pattern or "/" in mention.path:
        return False
    return bool(_SETTINGS_FILE.search(mention.path))


def _is_same_file_type(config_path: ConfigPath, intended: str) -> bool:
    """Whether `intended` has the target's extension, where that matters.

    A command cannot run its script once that is in another language, and a build's source is not its output.
    """
    mention = config_path.mention
    if mention.kind != "file" and mention.proof not in _PROOFS_BY_INTENDED_PATH:
        return True
    if _file_type(config_path.target) == _file_type(intended):
        return True
    is_run_by_node = _NODE_SCRIPT.search(config_path.target) and _NODE_SCRIPT.search(intended)
    if is_run_by_node and mention.required and mention.proof <= Proof.TRACKED_OR_TYPO:
        return True
    return mention.proof is Proof.TRACKED_OR_TYPO and not _CODE_FILE.search(config_path.target)


def _file_type(path: str) -> str:
    return PurePosixPath(path).suffix.replace("yml", "yaml")


def _is_likely_typo(config_path: ConfigPath, intended: str) -> bool:
    """Whether a path that never existed is a typo for `intended`.

    This is stricter than for a link, since lists of patterns are full of conventional names, kept just in case.
    """
    target = config_path.target
    if dirname(intended) == dirname(target):
        return _is_same_file_type(config_path, intended)
    if config_path.mention.proof is Proof.MOVED_OR_TYPO or basename(intended) != basename(target):
        return False
    path = config_path.mention.path.removeprefix("./").rstrip("/")
    if config_path.format.relative_to_file:
        return "/" in path
    if _CODE_FILE.search(path) and not _CONVENTIONAL_NAME.search(basename(path)):
        return True
    return "/" in path and not path.startswith(".") and intended.endswith(f"/{path}")
