"""Finding out which packages a project itself depends on, from its manifests."""

import json
import re
from collections.abc import Iterator

import tomli

from fleet.errors import DeskError
from lenses.advisory.formats import FORMATS
from lenses.advisory.model import LockFile
from lenses.advisory.versions import normalize_name
from lenses.view import CommitView

_LEADING_NAME = re.compile(r"^[ \t]*([A-Za-z0-9][\w.-]*)", re.MULTILINE)  # The name in a line such as `flask>=3`.


def direct_dependencies(view: CommitView, lock: LockFile) -> set[str]:
    """Return the packages of `lock` that this commit depends on directly. `lock` may be from an earlier commit."""
    lock_format = FORMATS[lock.format]
    if lock_format.find_imported:
        return lock_format.find_imported(view, lock)
    declared = set()
    for path in lock.manifests:
        for name in _names_in_manifest(path, view.text(path)):
            declared.add(normalize_name(lock_format.ecosystem, name))
    return declared & {package.name for package in lock.contents.packages}


def _names_in_manifest(path: str, text: str) -> list[str]:
    if path.endswith(".in"):
        return _LEADING_NAME.findall(text)
    if not text or not path.endswith((".json", ".toml")):
        return []
    try:
        document = json.loads(text) if path.endswith(".json") else tomli.loads(text)
        return list(_dependency_names(document, in_dependencies=False))
    except (ValueError, RecursionError):
        raise DeskError(f"{path} cannot be parsed") from None


def _dependency_names(value: object, *, in_dependencies: bool) -> Iterator[str]:
    """Yield the package names in a parsed manifest.

    Every kind of manifest keeps them under keys such as `devDependencies`, as a table or as a list of requirements.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            if not in_dependencies or isinstance(item, list):
                yield from _dependency_names(item, in_dependencies=in_dependencies or "dependenc" in key.lower())
            elif isinstance(item, dict):
                yield str(item.get("package", key))  # Cargo can use a package under another name.
            else:
                yield key
    elif isinstance(value, list) and in_dependencies:
        for item in value:
            if isinstance(item, str):
                yield from _LEADING_NAME.findall(item)
