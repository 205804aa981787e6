"""Reading go.mod and the imports of its Go files."""

import re
from collections.abc import Iterator

from lenses.advisory.ecosystems import GO
from lenses.advisory.formats.common import errors_as_problem
from lenses.advisory.model import LockContents, LockedPackage, LockFile, LockFormat, Removal
from lenses.view import CommitView

# A word of go.mod: quoted in either way, or a comment, an arrow, a bracket or a bare word.
_WORD = re.compile(r'"([^"]*)"|`([^`]*)`|(//.*|=>|[()]|[^\s()]+?(?=//|[\s()]|$))')
_IMPORT = re.compile(rb'^[ \t]*+(?:import[ \t]++)?(?:[\w.]++[ \t]++)?"([\w.~/-]+)"[ \t\r]*+(?://.*)?$', re.MULTILINE)
_REPLACED = "replaced"  # `Package.held` for a version that comes from a `replace` directive.
_ENV = ("GOPROXY", "GOPRIVATE", "GONO*", "GOSUMDB", "GOINSECURE", "GOAUTH", "GOFLAGS", "GOPATH", "GOMODCACHE", "GOENV")

_Replacements = dict[tuple[str, str], list[str]]  # From a name and a version ("" for any) to the words after `=>`.


@errors_as_problem
def parse(data: bytes) -> LockContents:
    required = []
    replacements: _Replacements = {}
    has_module = False
    for line, words in _directives(data.decode("utf-8-sig")):
        match words:
            case ["module", _]:
                has_module = True
            case ["require", name, version]:
                required.append(LockedPackage(name, version, line))
            case ["replace", name, "=>", *replacement]:
                replacements[name, ""] = replacement
            case ["replace", name, version, "=>", *replacement]:
                replacements[name, version] = replacement
            case [verb, *_] if verb in ("require", "replace") or not verb.isalpha():
                raise ValueError(f"line {line} is not a directive")
    if not has_module:
        raise ValueError("it names no module")
    return _apply_replacements(required, replacements)


def _apply_replacements(required: list[LockedPackage], replacements: _Replacements) -> LockContents:
    contents = LockContents()
    for package in required:
        for_any_version = replacements.get((package.name, ""))
        match replacements.get((package.name, package.version), for_any_version):
            case None:
                contents.packages.append(package)
            case [name, version]:
                contents.packages.append(LockedPackage(name, version, package.line, held=_REPLACED))
                if name != package.name:
                    contents.unpinned.append(package.name)
            case _:  # It is replaced by a folder.
                contents.unpinned.append(package.name)
    return contents


def _directives(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each directive's line number and words. A line inside a `verb ( … )` block gets the verb in front."""
    block_verb: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        tokens = ["".join(groups) for groups in _WORD.findall(line)]
        words = [token for token in tokens if not token.startswith("//")]
        if words[1:] == ["("]:
            block_verb = words[:1]
        elif words == [")"] or words[1:] == ["(", ")"]:
            block_verb = []
        elif words:
            yield number, block_verb + words
    if block_verb:
        raise ValueError(f"its {block_verb[0]} block is not closed")


def can_upgrade(lock: LockFile, package: LockedPackage) -> bool:
    return package.held != _REPLACED


def find_imported(view: CommitView, lock: LockFile) -> set[str]:
    """Return the locked modules that the Go files import. An import belongs to the longest module name that fits it."""
    modules = {package.name for package in lock.contents.packages}
    import_paths: set[str] = set()
    for _, data in view.read(_source_files(view, lock)):
        if isinstance(data, bytes):
            import_paths.update(path.decode() for path in _IMPORT.findall(data))
    imported = set()
    for path in import_paths:
        candidates = [module for module in modules if f"{path}/".startswith(f"{module}/")]
        if candidates:
            imported.add(max(candidates, key=len))
    return imported


def _source_files(view: CommitView, lock: LockFile) -> list[str]:
    """Return the module's own Go files: not those in `vendor/`, nor in a module nested inside it."""
    root = lock.path.removesuffix("go.mod")
    other_modules = [path for path in view.files if path.endswith("/go.mod") and path != lock.path]
    nested_roots = [path.removesuffix("go.mod") for path in other_modules if path.startswith(root)]
    excluded = (f"{root}vendor/", *nested_roots)
    go_files = [path for path in view.files if path.endswith(".go") and path.startswith(root)]
    return [path for path in go_files if not path.startswith(excluded)]


def is_removal_explained(removal: Removal) -> bool:
    """Whether the module left go.sum too, as `go mod tidy` would make it, and something could have ended its need.

    For a direct requirement, `find_imported` tells whether it is needed. An indirect one goes only with an upgrade.
    """
    path = removal.lock.path
    require_line = removal.before.text(path).split("\n")[removal.package.line - 1]
    is_direct = "indirect" not in require_line.partition("//")[2]
    go_sum = removal.after.text(path.removesuffix("mod") + "sum")
    is_in_go_sum = f"\n{removal.package.name} " in f"\n{go_sum}"
    return (is_direct or removal.any_version_added) and not is_in_go_sum


FORMAT = LockFormat(
    ecosystem=GO,
    path_pattern=r"go\.mod",
    parse=parse,
    env=_ENV,
    can_upgrade=can_upgrade,
    dependabot_ecosystems=("gomod",),
    renovate_managers=("gomod",),
    companions=("vendor",),
    created_companions=("go.sum",),
    find_imported=find_imported,
    is_removal_explained=is_removal_explained,
)
