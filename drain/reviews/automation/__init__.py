"""Finding work's changes to git hooks and CI workflows, which run with the owner's rights before anyone merges them."""

import os
from typing import NamedTuple

from drain.results.explain import name_files
from drain.reviews.automation import ci, hooks
from drain.workspace.base import Base
from fleet.files import printable
from lenses.view import CommitView

_LONGEST_NAMES = 200
_SHOWN_BYTES = 16_000


class Changes(NamedTuple):
    """The changed files that belong to git hooks, and those that belong to CI."""

    hooks: list[str]
    ci: list[str]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys([*self.hooks, *self.ci]))

    @property
    def flags(self) -> list[str]:
        flags = []
        if self.hooks:
            flags.append(f"it changes git hooks, which run as you: {_name(self.hooks)}")
        if self.ci:
            flags.append(f"it changes CI workflows, which run with the repository's secrets: {_name(self.ci)}")
        return flags


def find_changes(base: Base, start: str, tip: str) -> Changes:
    """Return what any commit from `start` to `tip` changes of the hooks and workflows.

    What they call is read at `start` and on the base. Work that adds a call has changed the caller.
    """
    changed = _changed_paths(base, start, tip)
    views = [CommitView(base.target(commit)) for commit in dict.fromkeys([start, base.commit])]
    work = CommitView(base.target(tip))
    in_hooks: set[str] = set()
    in_ci: set[str] = set()
    for view in views:
        reach = hooks.find_reach(view, base.clone)
        in_hooks.update(path for path in changed if reach.covers(path))
        in_hooks.update(hooks.changed_manifests(reach, views[0], work, changed))
        workflows = ci.find_places(view)
        in_ci.update(path for path in changed if workflows.covers(path))
    return Changes(sorted(in_hooks), sorted(in_ci))


def excerpt(base: Base, start: str, tip: str, changes: Changes) -> str:
    """Return the start of the patch of these files: each one's name and mode, and its changed lines."""
    options = ("-r", "-p", "--unified=0", "--no-ext-diff", "--no-textconv")
    blobs = base.mirror.changes(start, tip)
    only_these = base.mirror.commit(start, {path: blobs[path] for path in changes.paths if path in blobs}, "Excerpt\n")
    patch = base.mirror.patch(start, only_these, _SHOWN_BYTES, *options)
    lines = []
    is_header = False
    for line in os.fsdecode(patch).split("\n")[:-1]:
        is_header = line.startswith("diff --git ") or (is_header and not line.startswith("@@"))
        is_noise = line.startswith(("index ", "--- ", "+++ ")) if is_header else line.startswith("@@")
        if not is_noise:
            lines.append(printable(line))
    return "\n".join(lines)


def _changed_paths(base: Base, start: str, tip: str) -> set[str]:
    """Return the paths that differ in the end, and those that a commit on the way changed and another put back."""
    options = ("--format=", "--name-only", "-z", "--no-renames", "--diff-merges=combined")
    on_the_way = base.mirror.git.names("log", *options, tip, f"^{start}", "--")
    return {*base.mirror.changes(start, tip), *filter(None, on_the_way)}


def _name(paths: list[str]) -> str:
    return " ".join(name_files(paths).split())[:_LONGEST_NAMES]
