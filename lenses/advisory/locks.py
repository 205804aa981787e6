"""The lock files of a commit, and the files that belong to each."""

import posixpath
import re
from collections import defaultdict
from typing import TYPE_CHECKING

from lenses.advisory.model import Contents
from lenses.advisory.model import Lock as Lock

if TYPE_CHECKING:
    from lenses.view import CommitView

_LOCK = re.compile(
    r"""(^|/)(
      (?P<named> uv\.lock | poetry\.lock | package-lock\.json | pnpm-lock\.yaml | Cargo\.lock | go\.mod )
    | ([^/]*[-_.])?requirements([-_.][^/]*)?\.txt | requirements/[^/]+\.txt
    )\Z""",
    re.VERBOSE,
)
_NOT_OURS = re.compile(
    r"""(^|/)(
      ([^/]*[-_])?(fixtures?|snapshots?|examples?|samples?)_* | test[-_]?(data|cases?|files|resources|projects?)
    | demos? | _?templates? | [^/]*\{\{[^/]* | _*tests?_*/[^/]+
    | _?vendor(ed|s)? | (third|3rd)[-_]?party | node_modules | bower_components | site-packages | \.?venv
    )/""",
    re.VERBOSE | re.IGNORECASE,
)
_PYTHON_SOURCES = ("pyproject.toml", "setup.cfg", "setup.py", "uv.lock", "poetry.lock")


def survey(view: "CommitView") -> list[Lock]:
    paths = defaultdict(list)
    for path, file in view.files.items():
        if (match := _LOCK.search(path)) and file.regular and _is_ours(view, path):
            paths[match["named"] or "requirements"].append(path)
    return [lock for format, of_format in paths.items() for lock in _read(view, format, of_format)]


def _is_ours(view: "CommitView", path: str) -> bool:
    return not _NOT_OURS.search(path) and not view.patterns.marked(path, "linguist-vendored")


def _read(view: "CommitView", name: str, paths: list[str]) -> list[Lock]:
    from lenses.advisory.bots import Bots
    from lenses.advisory.formats import FORMATS

    format, bots, found = FORMATS[name], Bots(view), []
    manifests = _manifests(view, format.manifests, {posixpath.dirname(path) for path in paths})
    for path, parsed in view.parsed(paths, format.parse, Contents).items():
        contents = parsed if isinstance(parsed, Contents) else Contents(problem=parsed.reason)
        folder = posixpath.dirname(path)
        beside = [posixpath.join(folder, companion) for companion in format.companions]
        # A go.sum may have to be made.
        companions = [other for other in beside if view.has(other) or other.endswith("go.sum")]
        sources = _sources(view, path) if name == "requirements" and contents.generated else manifests[folder]
        linked = any(other in view.symlinks for other in (*manifests[folder], *companions))
        found.append(Lock(path, name, contents, sources, companions, bots.covering(path, format), linked))
    return found


def _manifests(view: "CommitView", names: tuple[str, ...], folders: set[str]) -> dict[str, list[str]]:
    """By the folder of the nearest lock above each, which takes in a workspace's members."""
    found = defaultdict(list)
    for path in view.files:
        if path.rpartition("/")[2] in names and _is_ours(view, path):
            folder = posixpath.dirname(path)
            while folder and folder not in folders:
                folder = posixpath.dirname(folder)
            found[folder].append(path)
    return found


def _sources(view: "CommitView", path: str) -> list[str]:
    """What a generated requirements file may have been made from."""
    if (source := f"{path.removesuffix('.txt')}.in") in view.files:
        return [source]
    beside = (posixpath.join(posixpath.dirname(path), name) for name in _PYTHON_SOURCES)
    return [source for source in beside if source in view.files]
