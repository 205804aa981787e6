"""Mines a clone's history for references that its maintainers fixed. It asks git alone, and shares no code with a lens.

A fix is a changed line in which a reference that names nothing, before or after the commit, gives way to one that
names something at both. The address of a page on a site counts as naming the page's source.
"""

import posixpath
import re
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

COMMITS_READ = 1500
FIXES_PER_COMMIT = 2
FIXES_PER_REPOSITORY = 6

DOCUMENTS = (".md", ".markdown", ".mdx", ".rst")
CONFIGS = (".github/*.yml", ".github/*.yaml", "*CODEOWNERS", "*package.json", "*Cargo.toml", "*pyproject.toml")
LINK = re.compile(r"""(?:\]\(<?|^\s*\[[^\]^]+\]:\s+|(?:href|src)=["']|(?:image|figure|include)::\s+)([^\s"'<>()]+)""")
CODE_SPAN = re.compile(r"`([\w./-]*\w[./][\w./-]*)`(?!\]\()")
WORD_WITH_PATH = re.compile(r"(?<![\w./*@:$}-])[\w./-]*\w[./][\w./-]*(?![\w./*@:$-])")
PAGE_ENDING = re.compile(r"(/(_?index|README))?(\.(md|markdown|mdx|rst|html))?$")


class Fix(NamedTuple):
    """A reference that was dead at `parent`, and the path that the next commit gave it."""

    parent: str
    file: str
    old: str
    new_path: str


class Change(NamedTuple):
    """A reference that a commit replaced by another."""

    file: str
    old: str
    new: str
    is_link: bool


def git(clone: Path, *arguments: str) -> str:
    command = ["git", "-C", str(clone), "-c", "core.quotePath=false", *arguments]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")


def mine(clone: Path) -> list[Fix]:
    """Return the latest fixes of a clone whose folder is named OWNER+NAME."""
    return list(islice(_all_fixes(clone), FIXES_PER_REPOSITORY))


def _all_fixes(clone: Path) -> Iterator[Fix]:
    patterns = [*(f"*{extension}" for extension in DOCUMENTS), *CONFIGS]
    options = ["--no-merges", "--no-renames", "--diff-filter=M", "-U0", "--format=%x00%H %P", f"-{COMMITS_READ}"]
    seen = set()
    for entry in git(clone, "log", *options, "--", *patterns).split("\0")[1:]:
        header, _, patch = entry.partition("\n")
        commit, parent = header.split()
        taken = 0
        for change in _changes(patch):
            new_path = None if change.old in seen else _fixed_path(clone, parent, commit, change)
            if new_path and taken < FIXES_PER_COMMIT:
                seen.add(change.old)
                taken += 1
                yield Fix(parent, change.file, change.old, new_path)


def _changes(patch: str) -> Iterator[Change]:
    """Yield the references that differ between lines that stand in the same place of a hunk."""
    for section in patch.split("\n+++ b/")[1:]:
        name, *hunks = section.split("\ndiff --git ")[0].split("\n@@")
        file = name.strip()
        for hunk in hunks:
            removed = re.findall(r"\n-(.*)", hunk)
            added = re.findall(r"\n\+(.*)", hunk)
            if len(removed) == len(added):
                for old_line, new_line in zip(removed, added, strict=True):
                    yield from _changes_in_line(file, old_line, new_line)


def _changes_in_line(file: str, old_line: str, new_line: str) -> Iterator[Change]:
    for pattern in (LINK, CODE_SPAN) if file.endswith(DOCUMENTS) else (WORD_WITH_PATH,):
        if pattern.sub("", old_line) == pattern.sub("", new_line):
            for old, new in zip(pattern.findall(old_line), pattern.findall(new_line), strict=False):
                if old != new:
                    yield Change(file, old, new, is_link=pattern is LINK)


def _fixed_path(clone: Path, parent: str, commit: str, change: Change) -> str | None:
    """Return the path that the new reference names, if the change is a fix."""
    old_targets = _targets(clone, change, change.old)
    new_targets = _targets(clone, change, change.new)
    if not old_targets or not new_targets:
        return None
    before = _tree(clone, parent)
    new_path = next((target for target in new_targets if target in before), None)
    if new_path is None:
        return None
    after = _tree(clone, commit)
    if new_path not in after or _names_something(change, old_targets, before | after):
        return None
    return new_path


def _targets(clone: Path, change: Change, reference: str) -> list[str]:
    """Return the paths that a reference may name. There are none if it leads out of the repository."""
    path = unquote(re.split(r"[#?]", reference)[0])
    repository = re.escape(clone.name.replace("+", "/"))
    own_url = re.fullmatch(rf"https://github\.com/{repository}/(?:blob|tree)/(?:main|master)/(.+)", path, re.IGNORECASE)
    if own_url:
        return [own_url[1].rstrip("/")]
    if not path or re.search(r"^//|[:{}$]", path):
        return []
    folders = [posixpath.dirname(change.file)] if change.is_link else [posixpath.dirname(change.file), ""]
    return [posixpath.normpath(posixpath.join(folder, path)).lstrip("/") for folder in folders]


def _names_something(change: Change, targets: list[str], tree: frozenset[str]) -> bool:
    """Whether the old reference names a tracked path, or may be a site's address or a short name for one."""
    if tree.intersection(targets) or "." in targets:
        return True
    path = re.split(r"[#?]", change.old)[0].rstrip("/")
    if path.endswith(DOCUMENTS) and change.is_link and not path.startswith("/"):
        return False
    tail = "/" + re.sub(r"^(\.{0,2}/)+", "", path)
    if (path.startswith("/") or not change.is_link) and any(f"/{tracked}".endswith(tail) for tracked in tree):
        return True
    pages = [PAGE_ENDING.sub("", f"/{tracked}", count=1) for tracked in tree if tracked.endswith(DOCUMENTS)]
    address = PAGE_ENDING.sub("", tail, count=1)
    return change.is_link and any(page.endswith(address) for page in pages)


@lru_cache(maxsize=4)
def _tree(clone: Path, commit: str) -> frozenset[str]:
    """Return the files and folders of a commit."""
    return frozenset(git(clone, "ls-tree", "-rtz", "--name-only", commit).split("\0")) - {""}
