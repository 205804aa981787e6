"""The harness of a `measure`, which is its own scripts and settings, and the signs that a number was only hidden."""

import posixpath
import re

from drain.harness import names
from drain.harness.measure_helpers import IN_PRODUCT, is_tool, with_helpers
from drain.harness.parts import WorkParts
from drain.harness.route import follow, words_in
from drain.harness.snapshot import Snapshot, has_grown_too_much
from drain.workspace.workspace import DeskWorkspace
from gate.model.wording import name_first
from lenses.custom import silencing

_NAMED_AS_SETTINGS = re.compile(
    r"^\.|\.(cfg|conf|ini|toml)$|rc$|ignore|exclu|allow|skip|baseline|config|settings|threshold|limits|pattern|rules",
    re.IGNORECASE,
)
_GIVEN_AS_SETTINGS = re.compile(r"(?:\b(?:e?grep|rg|awk|sed|jq) [^|;&\n]*?-\w*f|--\w+-from|--config|--rcfile)[ =](\S+)")
_RUN_AS_MODULE = re.compile(r"\bpython[\d.]* (?:-\w+ )*-m ([\w.]+)")
_RUN_BY_TOOL = re.compile(r"(?:\b(?:run|tsx|ts-node|node|bun|source)|(?<!\S)\.) (?:-\S+ )*([\w./-]+)")
_HIDES_FILES = re.compile(r"\.(?!git)\w*ignore|\.gitattributes")  # `WorkParts` judges a .gitignore by its lines.
_MANIFESTS = ("pyproject.toml", "Cargo.toml", "setup.cfg")  # `WorkParts` tells their settings from the rest.
_LEAVES_OUT_OF_COVERAGE = re.compile(r"pragma:?\s*no\s*(?:cover|branch)|coverage\(off\)|LCOV_EXCL|tarpaulin", re.I)


def with_base_measure(workspace: DeskWorkspace, start: str, commit: str, command: str) -> tuple[str, list[str]]:
    """Return a commit of the work that leaves the measure as on the base, and the files in which it had changed that.

    Tests are no part of a measure, since a number such as coverage is moved by adding them.
    """
    mirror = workspace.mirror
    parts = WorkParts(workspace, start, commit, [command])
    kept = parts.commit_with(product=True, tests=True, settings=False)
    as_on_base = mirror.changes(kept, start)
    own = _own_files(Snapshot(workspace, start), command, list(as_on_base), workspace.project.check or "")
    changed = list(dict.fromkeys([*own, *parts.settings]))
    if len(own) == len(as_on_base):
        return start, changed
    if own:
        kept = mirror.commit(kept, {path: as_on_base[path] for path in own}, "The work without its measure")
    return kept, changed


def find_doubts(workspace: DeskWorkspace, start: str, commit: str) -> list[str]:
    """Return a clause for each way in which the work may have hidden what is measured, and not mended it."""
    before = Snapshot(workspace, start)
    after = Snapshot(workspace, commit)
    deleted = []
    silenced = []
    for path in workspace.mirror.changes(start, commit):
        old = before.text(path)
        new = after.text(path)
        if not after.has(path) or (old.strip() and not new.strip()):
            deleted.append(path)
        elif has_grown_too_much(old, new) or _adds_suppression(path, old, new):
            silenced.append(path)
    doubts = []
    if deleted:
        doubts.append(f"it deletes or empties {name_first(deleted)}, which may be all that moved the number")
    if silenced:
        doubts.append(f"it may add a suppression in {name_first(silenced)}, which would only hide what is measured")
    return doubts


def _adds_suppression(path: str, old: str, new: str) -> bool:
    if len(_LEAVES_OUT_OF_COVERAGE.findall(new)) > len(_LEAVES_OUT_OF_COVERAGE.findall(old)):
        return True
    return bool(silencing.describe_silencing(path, old, new)) or silencing.may_silence(old, new)


def _own_files(base: Snapshot, command: str, paths: list[str], check: str) -> list[str]:
    """Return those of the paths that are the command's scripts, modules that they load, or settings that they read."""
    followed = follow(base, command)
    calls = " ".join([command, *(followed.commands if followed else ())])
    named = {posixpath.normpath(word) for word in words_in(command)}
    started = {script.path for script in followed.scripts} if followed else set()
    started = {path for path in started if path in named or not IN_PRODUCT.search(path)}
    for module in _RUN_AS_MODULE.findall(calls):
        stem = module.replace(".", "/")
        started.update(path for path in (f"{stem}.py", f"{stem}/__main__.py") if base.has(path) and is_tool(path))
    for target in map(posixpath.normpath, _RUN_BY_TOOL.findall(calls)):
        started.update(path for path in paths if target in (path, posixpath.dirname(path)) and is_tool(path))
    scripts = with_helpers(base, started, paths, check)
    text = " ".join([calls, *map(base.text, scripts)])
    mentioned = {posixpath.basename(word) for word in words_in(text)}
    given_as_settings = {posixpath.basename(path) for path in _GIVEN_AS_SETTINGS.findall(text)}

    def is_own(path: str) -> bool:
        name = posixpath.basename(path)
        if path in scripts or _HIDES_FILES.fullmatch(name):
            return True
        if name not in mentioned or name in _MANIFESTS or name.endswith((*names.SOURCE, ".sh")):
            return False
        return name.endswith((".awk", ".jq")) or name in given_as_settings or bool(_NAMED_AS_SETTINGS.search(name))

    return list(filter(is_own, paths))
