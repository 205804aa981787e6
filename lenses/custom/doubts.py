"""Naming work whose findings went for a reason that may lie in the linter's settings."""

import re
from collections.abc import Sequence

from lenses.custom.silencing import may_silence
from lenses.model import CommandRepair, Finding
from lenses.view import CommitView

_SETTINGS_FILE = re.compile(r"(?:^|/)\.[^/]+$|\.(?:toml|cfg|ini|conf|ya?ml|jsonc?)$|\.config\.\w+$|rc$", re.IGNORECASE)


def find_doubts(before: CommitView, after: CommitView, fixed: Sequence[Finding]) -> list[str]:
    """Return a clause if the findings may only be hidden.

    That is so if their file gained a comment like a suppression, or is as it was, or if their lines are and some file
    of settings is not.
    """
    file = fixed[0].file
    if all(isinstance(finding.repair, CommandRepair) for finding in fixed):
        return []  # The lens's own commands may change any file.
    paths = before.files.keys() | after.files.keys()
    changed = sorted(path for path in paths if before.files.get(path) != after.files.get(path))
    others = [path for path in changed if path != file]
    if file in changed:
        if may_silence(before.text(file), after.text(file)):
            return [f"a new comment in {file} may only keep the {fixed[0].cls} lens from seeing the fault"]
        old_lines = before.text(file).split("\n")
        new_lines = set(after.text(file).split("\n"))
        at_fault = [old_lines[finding.line - 1] for finding in fixed if 0 < finding.line <= len(old_lines)]
        if at_fault and new_lines.isdisjoint(at_fault):
            return []
        others = [path for path in others if _SETTINGS_FILE.search(path)]
    if not others:
        return []
    return [f"the change to {others[0]} may only keep the {fixed[0].cls} lens from seeing the fault in {file}"]
