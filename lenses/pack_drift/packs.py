"""Finding the packs that a project uses, and the files it shares with each. A pack is a repository of shared files."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from fleet.config.settings import Pack, Project, default_name
from fleet.errors import DeskError
from fleet.git import base_branch
from fleet.git.clone import Clone
from fleet.git.command import Git
from lenses.pack_drift import answers, remotes
from lenses.target import Target
from lenses.view import CommitView

# Files such as README.md, which every repository has for itself. They are shared only if the pack's `files` says so.
_PER_PROJECT_FILE = re.compile(
    r"(.*/)?(readme|(un)?licen[cs]e|copying|notice|authors|contributors|changelog|changes|history|news|version|"
    r"citation|codeowners)([-_.][a-z0-9.-]+)??(\.(md|rst|txt|adoc|cff))?",
    re.IGNORECASE,
)
_CODE_SUFFIXES = (".py", ".js", ".ts", ".sh", ".yml", ".yaml", ".toml", ".json")  # `changelog.yml` is a tool's file.


class PackTip(NamedTuple):
    """A pack at the tip of its branch. `shared` lists its files of which the project has a copy."""

    name: str
    view: CommitView
    shared: list[str]


def any_copy_differs(view: CommitView) -> bool:
    """Whether any shared file differs from its pack's. Cached until the project or a pack moves."""
    tips = tips_used_by(view)

    def compare(view: CommitView) -> bool:
        for pack, tip in tips:
            if any(tip.files[path].oid != view.files[path].oid for path in shared_paths(view, pack, tip)):
                return True
        return False

    pack_commits = [(pack, tip.commit) for pack, tip in tips]
    return view.remembered(compare, bool, pack_commits)


def packs_sharing_files(view: CommitView) -> list[PackTip]:
    """Return the packs of whose files the project has a copy. A pack that is the project itself is left out."""
    tips = []
    for pack, tip in tips_used_by(view):
        shared = shared_paths(view, pack, tip)
        if shared and not is_the_project(view, pack):
            tips.append(PackTip(pack_name(pack), tip, shared))
    return tips


def tips_used_by(view: CommitView) -> list[tuple[Pack, CommitView]]:
    """Return each pack that applies to the project, with a view of its newest commit."""
    used = [pack for pack in view.settings.packs if not pack.projects or view.project.name in pack.projects]
    return [(pack, _tip_view(view, pack)) for pack in used]


def is_the_project(view: CommitView, pack: Pack) -> bool:
    with errors_name_pack(pack):
        pack_addresses = view.once(("addresses", pack), partial(_addresses, pack))
        return not pack_addresses.isdisjoint(_addresses(view.project))


def pack_name(pack: Pack) -> str:
    return default_name(remotes.without_login(pack.path or pack.url or ""))


@contextmanager
def errors_name_pack(pack: Pack) -> Iterator[None]:
    """Add the pack's name to a DeskError. The error stops the whole lens, since any file might come from that pack."""
    try:
        yield
    except DeskError as error:
        raise DeskError(f"the pack {pack_name(pack)} cannot be read: {error}") from None


def _tip_view(view: CommitView, pack: Pack) -> CommitView:
    """Return a view of the pack's newest commit, which all the projects of one scan share."""
    with errors_name_pack(pack):
        return view.once(("tip", pack), partial(_open_tip, pack, view.cache_folder))


def _open_tip(pack: Pack, cache_folder: Path | None) -> CommitView:
    if pack.path:
        clone = Clone(Path(pack.path))
        git = clone.git
        base = base_branch.in_clone(clone, pack.base)
    else:
        mirror, default_branch = remotes.fetch_once(cache_folder, pack.url or "")
        git = mirror.git
        base = base_branch.in_mirror(mirror, pack.base, default_branch)
    return CommitView(Target(Project(path=pack.path, url=pack.url), git, base.commit))


def shared_paths(view: CommitView, pack: Pack, tip: CommitView) -> list[str]:
    """Return the pack's files that are meant to be shared, and that the project has too."""
    with errors_name_pack(pack):
        in_pack = [path for path, file in tip.files.items() if file.regular]
        return possible_copies(view, pack, in_pack)


def possible_copies(view: CommitView, pack: Pack, paths: Iterable[str]) -> list[str]:
    """Return those of a pack's paths that are meant to be shared, and at which the project has a file."""
    in_both = [path for path in paths if _may_be_copy(view, path)]
    if pack.files:
        return list(filter(GitIgnoreSpec.from_lines(pack.files).match_file, in_both))
    return [path for path in in_both if path.endswith(_CODE_SUFFIXES) or not _PER_PROJECT_FILE.fullmatch(path)]


def _may_be_copy(view: CommitView, path: str) -> bool:
    return path in view.files and view.files[path].regular and not answers.is_answers_file(path)


def _addresses(repository: Pack | Project) -> set[str]:
    """Return the paths and URLs that a repository goes by, so that a pack is recognized when it is also a project."""
    addresses = [repository.path, repository.url]
    if repository.path:
        addresses.append(Git(Path(repository.path)).setting("remote.origin.url"))
    return {_normalize_address(address) for address in addresses if address}


def _normalize_address(address: str) -> str:
    """Remove what differs between spellings of one address: symlinks, the scheme, the login and a final `.git`."""
    address = address.removeprefix("file://")
    address = os.path.realpath(address) if address.startswith("/") else re.sub(r"^(\w+://)?([^/]*@)?", "", address)
    return address.replace(":", "/").rstrip("/").removesuffix(".git").rstrip("/")
