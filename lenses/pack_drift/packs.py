"""The packs that a project uses, each at the tip of its branch."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from fleet.config.settings import Pack, Project, default_name
from fleet.errors import DeskError
from fleet.git.clone import Clone
from fleet.git.command import Git
from lenses.pack_drift import answers, remotes
from lenses.target import Target
from lenses.view import CommitView

_ITS_OWN = re.compile(
    r"(.*/)?(readme|(un)?licen[cs]e|copying|notice|authors|contributors|changelog|changes|history|news|version|"
    r"citation|codeowners)([-_.][a-z0-9.-]+)??(\.(md|rst|txt|adoc|cff))?",
    re.IGNORECASE,
)
_CODE = (".py", ".js", ".ts", ".sh", ".yml", ".yaml", ".toml", ".json")


class Source(NamedTuple):
    """`shared` are the pack's files of which the project has a copy."""

    name: str
    view: CommitView
    shared: list[str]


def any_copy_differs(view: CommitView) -> bool:
    """Without a git process, where neither the project nor a pack has moved since it was last asked."""
    tips = [(pack, _tip_once(view, pack)) for pack in _used(view)]

    def differs(view: CommitView) -> bool:
        return any(
            tip.files[path].oid != view.files[path].oid for pack, tip in tips for path in _shared(view, pack, tip)
        )

    return view.remembered(differs, bool, [(pack, tip.commit) for pack, tip in tips])


def sources(view: CommitView) -> list[Source]:
    found = []
    for pack in _used(view):
        tip = _tip_once(view, pack)
        if shared := _shared(view, pack, tip):
            with _named(pack):
                if not view.once(("places", pack), partial(_places, pack)) & _places(view.project):
                    found.append(Source(_name(pack), tip, shared))
    return found


def _used(view: CommitView) -> list[Pack]:
    return [pack for pack in view.settings.packs if not pack.projects or view.project.name in pack.projects]


def _name(pack: Pack) -> str:
    return default_name(remotes.without_login(pack.path or pack.url or ""))


@contextmanager
def _named(pack: Pack) -> Iterator[None]:
    """A pack that cannot be read stops the lens: it might have the last word on any file."""
    try:
        yield
    except DeskError as error:
        raise DeskError(f"the pack {_name(pack)} cannot be read: {error}") from None


def _tip_once(view: CommitView, pack: Pack) -> CommitView:
    with _named(pack):
        return view.once(("tip", pack), partial(_tip, pack, view.cache_folder))


def _tip(pack: Pack, cache: Path | None) -> CommitView:
    project = Project(path=pack.path, url=pack.url)
    if pack.path:
        clone = Clone(Path(pack.path))
        return CommitView(Target(project, clone.git, clone.base(pack.base)[1]))
    mirror, default = remotes.fetched(cache, pack.url or "")
    if not (branch := pack.base or default):
        raise DeskError("cannot tell its default branch: set 'base' in the config")
    if not (commit := mirror.git.commit(f"refs/remotes/origin/{branch}")):
        raise DeskError(f"it has no branch {branch!r}")
    return CommitView(Target(project, mirror.git, commit))


def _has(view: CommitView, path: str) -> bool:
    return path in view.files and view.files[path].regular and not answers.is_one(path)


def _shared(view: CommitView, pack: Pack, tip: CommitView) -> list[str]:
    with _named(pack):
        paths = [path for path, file in tip.files.items() if file.regular and _has(view, path)]
    if pack.files:
        return list(filter(GitIgnoreSpec.from_lines(pack.files).match_file, paths))
    return [path for path in paths if path.endswith(_CODE) or not _ITS_OWN.fullmatch(path)]


def _places(repository: Pack | Project) -> set[str]:
    """The names that a repository goes by, so that a pack is known when it is also a project."""
    origin = repository.path and Git(Path(repository.path)).setting("remote.origin.url")
    return {_plain(place) for place in (repository.path, repository.url, origin) if place}


def _plain(place: str) -> str:
    place = place.removeprefix("file://")
    place = os.path.realpath(place) if place.startswith("/") else re.sub(r"^(\w+://)?([^/]*@)?", "", place)
    return place.replace(":", "/").rstrip("/").removesuffix(".git").rstrip("/")
