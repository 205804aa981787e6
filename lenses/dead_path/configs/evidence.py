"""Whether an absent path is dead, given the proof that its format asks for."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePosixPath
from posixpath import basename, dirname
from typing import NamedTuple

from lenses.dead_path.configs.mention import Proof
from lenses.dead_path.configs.place import Place
from lenses.dead_path.meaning import Meanings, Wanted
from lenses.readers.history import PLAIN
from lenses.view import CommitView

_CODE = re.compile(r"\.(sh|bash|py|[cm]?[jt]sx?|rb|pl|ps1|rs|go|c|h|cpp|java)$")
_WILDCARD = re.compile(r"\*\*/|[{(\[].*[\])}]|[?+@!\\]")
_SETTINGS = re.compile(r"\.(toml|lock|cfg|json|ya?ml)$|^build\.rs$")
_CONVENTIONAL = re.compile(r"^\.|^(setup|conftest|noxfile|build|manage|tasks|conf|index|main)\.|\.config\.")


class Verdict(NamedTuple):
    dead: bool
    doubtful: bool
    tracked: bool
    meant: str | None


class Evidence:
    def __init__(self, view: CommitView, places: Sequence[Place]) -> None:
        self._view = view
        self._recased = {place: path for place in places if (path := self._in_other_case(place))}
        places = [place for place in places if place not in self._recased and not _is_boilerplate(place)]
        # One walk settles the many that were never tracked and have no other way to be dead.
        past = view.history.fates({place.target for place in places if _needs_past(place)}, view.has)
        self._asked = {place for place in places if not _needs_past(place) or place.target in past}
        self._meanings = Meanings(view, [_wanted(place) for place in places if place in self._asked])

    def verdict(self, place: Place) -> Verdict:
        if place not in self._asked:
            return Verdict(place in self._recased, False, False, self._recased.get(place))
        proof, wanted = place.mention.proof, _wanted(place)
        tracked, meant = self._meanings.once_tracked(wanted), self._meanings.answer(wanted)
        if meant and place.mention.marker:
            meant = dirname(meant) if basename(meant) == place.mention.marker else None
        elif meant and not (_is_same_sort(place, meant) if tracked else _is_slip(place, meant)):
            meant = None
        if meant and not self._fits_tail(place, meant):
            meant = None
        if proof is Proof.OUTLIVED:
            dead = tracked and self._outlived(place)
        elif proof in (Proof.MEANT, Proof.MOVED):
            dead = bool(meant)
        else:
            dead = proof is Proof.NONE or tracked or bool(meant)
        doubtful = place.mention.suspect or (tracked and proof is Proof.MEANT)
        return Verdict(dead, doubtful and not dead, tracked, meant)

    def _in_other_case(self, place: Place) -> str | None:
        if _needs_past(place):
            return None
        kind, alike = place.mention.kind, self._by_lower_case.get(place.target.lower(), [])
        found = [path for path in alike if kind in ("any", "file" if path in self._view.files else "folder")]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_lower_case(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in (*self._view.files, *self._view.folders):
            paths.setdefault(path.lower(), []).append(path)
        return paths

    def _fits_tail(self, place: Place, meant: str) -> bool:
        """The files that a glob was for may have gone elsewhere than the rest of their folder."""
        tail = place.mention.written.partition(place.mention.path)[2]
        if place.mention.spelt or "*" not in tail:
            return True
        loose = _WILDCARD.sub("*", tail).rstrip("/")
        inside = (path[len(meant) :] for path in self._view.files if path.startswith(f"{meant}/"))
        return any(fnmatchcase(path, loose) or fnmatchcase(path, f"{loose}/*") for path in inside)

    def _outlived(self, place: Place) -> bool:
        """A line that was written after the path had gone is about something else."""
        git, commit = self._view.git, self._view.commit
        removal = git.run("rev-list", "-1", commit, "--", place.target, env=PLAIN).stdout.decode().strip()
        line = self._view.content(place.file).split(b"\n")[place.mention.line - 1].strip()
        files = [f"{dirname(place.file) or '.'}/{name}" for name in ("AGENTS.md", "CLAUDE.md")]
        search = ("grep", "-qF", "-f", "-", f"{removal}^", "--", *files)
        return bool(removal) and not git.run(*search, stdin=line, env=PLAIN, ok=(0, 1, 128)).returncode


def _needs_past(place: Place) -> bool:
    return place.mention.proof >= Proof.TRACKED


def _wanted(place: Place) -> Wanted:
    mention = place.mention
    if mention.marker:
        return Wanted(place.file, place.start, f"{mention.path.rstrip('/')}/{mention.marker}", kind="file")
    return Wanted(place.file, place.start, mention.path, kind=mention.kind)


def _is_boilerplate(place: Place) -> bool:
    """A manifest's list of what to package, should it be there."""
    floating = place.format.local and place.mention.pattern and "/" not in place.mention.path
    return bool(floating and _SETTINGS.search(place.mention.path))


def _is_same_sort(place: Place, meant: str) -> bool:
    """A command cannot run its script once that is in another language, and a build's source is not its output."""
    free = place.mention.kind != "file" and place.mention.proof not in (Proof.MEANT, Proof.MOVED)
    old, new = (PurePosixPath(path).suffix.replace("yml", "yaml") for path in (place.target, meant))
    return free or old == new or (place.mention.proof is Proof.KNOWN and not _CODE.search(place.target))


def _is_slip(place: Place, meant: str) -> bool:
    """For a path that never existed. Lists of patterns are full of conventional names, kept just in case."""
    target, path = place.target, place.mention.path.removeprefix("./").rstrip("/")
    if dirname(meant) == dirname(target):
        return _is_same_sort(place, meant)
    if place.mention.proof is Proof.MEANT or basename(meant) != basename(target):
        return False
    if place.format.local:
        return "/" in path
    specific = _CODE.search(path) and not _CONVENTIONAL.search(basename(path))
    return bool(specific or ("/" in path and not path.startswith(".") and meant.endswith(f"/{path}")))
