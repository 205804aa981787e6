"""Which packages a project asks for itself."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import tomli

from fleet.errors import DeskError
from lenses.advisory.formats import FORMATS
from lenses.advisory.model import Lock
from lenses.advisory.versions import GO, normal

if TYPE_CHECKING:
    from lenses.view import CommitView

_LEADING_NAME = re.compile(r"^[ \t]*([A-Za-z0-9][\w.-]*)", re.MULTILINE)
_GO_IMPORT = re.compile(rb'^[ \t]*+(?:import[ \t]++)?(?:[\w.]++[ \t]++)?"([\w.~/-]+)"[ \t\r]*+(?://.*)?$', re.MULTILINE)


def wanted(view: "CommitView", lock: Lock) -> set[str]:
    """The packages of `lock`, which may be an earlier commit's, that this commit's manifests or Go files name."""
    ecosystem = FORMATS[lock.format].ecosystem
    locked = {package.name for package in lock.contents.packages}
    if ecosystem == GO:
        owners = ([name for name in locked if f"{path}/".startswith(f"{name}/")] for path in _imports(view, lock))
        return {max(names, key=len) for names in owners if names}
    return locked & {normal(ecosystem, name) for path in lock.manifests for name in _named_in(path, view.text(path))}


def _named_in(path: str, text: str) -> list[str]:
    if path.endswith(".in"):
        return _LEADING_NAME.findall(text)
    if not text or not path.endswith((".json", ".toml")):
        return []
    try:
        return list(_dependencies(json.loads(text) if path.endswith(".json") else tomli.loads(text), inside=False))
    except (ValueError, RecursionError):
        raise DeskError(f"{path} cannot be parsed") from None


def _dependencies(value: object, *, inside: bool) -> Iterator[str]:
    """All these manifests keep them under keys such as `devDependencies`, as a table or a list of requirements."""
    if isinstance(value, dict):
        for key, part in value.items():
            if inside and not isinstance(part, list):
                yield str(part.get("package", key)) if isinstance(part, dict) else key
            else:
                yield from _dependencies(part, inside=inside or "dependenc" in key.lower())
    elif isinstance(value, list) and inside:
        yield from (name for part in value if isinstance(part, str) for name in _LEADING_NAME.findall(part))


def _imports(view: "CommitView", lock: Lock) -> set[str]:
    prefix = lock.path.removesuffix("go.mod")
    inner = (path.removesuffix("go.mod") for path in view.files if path.endswith("/go.mod") and path != lock.path)
    foreign = (f"{prefix}vendor/", *(folder for folder in inner if folder.startswith(prefix)))
    paths = [
        path for path in view.files if path.endswith(".go") and path.startswith(prefix) and not path.startswith(foreign)
    ]
    return {
        path.decode() for _, data in view.read(paths) if isinstance(data, bytes) for path in _GO_IMPORT.findall(data)
    }
