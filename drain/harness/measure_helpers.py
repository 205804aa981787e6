"""Telling the helpers that a measure's scripts load from the product that they load in order to measure it."""

import posixpath
import re
from collections.abc import Collection

from drain.harness import names
from drain.harness.snapshot import Snapshot

IN_PRODUCT = re.compile(r"(^|/)(src|lib|app|cmd)/")
_NAMED_AS_MEASURE = re.compile(r"count|measur|metric|bench|cover|lint")
_SHELL = (".sh", ".bash", ".inc", "")
_LOADABLE = (*names.SOURCE, *_SHELL, ".rb", ".pm", ".pl")
_LOADING = re.compile(
    r"""\b(?:from\ \S+\ )?import\s*\([^)]*\)
    | (?:\b(?:from|import|import_module|require\w*|source) | (?<![^\s;&|])\.)[ (].*""",
    re.VERBOSE,
)


def with_helpers(base: Snapshot, scripts: set[str], changed: Collection[str], check: str) -> set[str]:
    """Return the scripts, and the helpers that they load, directly or through each other.

    A helper is placed or named as a tool, or nothing but tools loads it. One of the `changed` paths that is new, and
    that a script would load in place of a library, is a helper too.
    """
    files = [path for path in {*base.view.files, *changed} if posixpath.splitext(path)[1] in _LOADABLE]
    found = set(scripts)
    unread = list(scripts)
    while unread:
        script = unread.pop()
        folder = posixpath.join(posixpath.dirname(script), "")
        mentioned = _words(base.text(script))
        loaded = _loaded_names(base.text(script))
        for path in files:
            name = _module_name(path)
            if path in found or name not in mentioned:
                continue
            if not base.has(path):
                is_helper = name in loaded and path.removeprefix(folder).startswith(name)
            elif is_tool(path):
                is_helper = name in loaded or (path.startswith(folder) and path.endswith((*names.SOURCE, ".sh")))
            else:
                is_helper = name in loaded and not _is_product(base, path, found, check)
            if is_helper:
                found.add(path)
                unread.append(path)
    return found


def is_tool(path: str) -> bool:
    """Whether a source file is placed or named as a part of a measure. Any other may be what is measured."""
    if names.is_beside_the_product(path):
        return True
    return "/" not in path and bool(_NAMED_AS_MEASURE.search(path))


def _is_product(base: Snapshot, path: str, measure: Collection[str], check: str) -> bool:
    """Whether a file lies where the product does, or is used by something besides the measure and other tools."""
    name = _module_name(path)
    file_name = posixpath.basename(path)
    may_be_helper = posixpath.splitext(path)[1] in _SHELL or _NAMED_AS_MEASURE.search(file_name)
    if name in _words(check) or (IN_PRODUCT.search(path) and not may_be_helper):
        return True
    for user, line in base.lines_with(name):
        is_other_tool = is_tool(user) and not names.may_be_test(user) and user not in check
        if user == path or user in measure or is_other_tool or user.endswith(names.DOCUMENTS):
            continue
        if name in _loaded_names(line) or file_name in line:
            return True
    return False


def _module_name(path: str) -> str:
    """Return the word by which a file is loaded."""
    folder, file_name = posixpath.split(path)
    stem = posixpath.splitext(file_name)[0]
    return posixpath.basename(folder) if folder and stem in ("__init__", "index") else stem


def _loaded_names(text: str) -> set[str]:
    """Return the words of the statements that import or source something."""
    return _words(" ".join(_LOADING.findall(text)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text))
