"""Checking what a user's Python lens returns, before the desk relies on it."""

from typing import Any

import msgspec

from fleet.errors import DeskError
from fleet.files import printable
from lenses.custom.paths import is_outside_repository, with_checked_path
from lenses.edits import ordered_edits
from lenses.model import EditRepair, Finding, Skip
from lenses.view import CommitView


def find_validated(lens: Any, cls: str, view: CommitView) -> list[Finding | Skip]:
    """Return what `lens` finds. Raises DeskError at the first item that is not a valid Finding or Skip of `cls`."""
    items = [with_checked_path(_validated_copy(item, cls), view) for item in lens.find(view)]
    for item in items:
        if isinstance(item, Finding):
            _check_finding(item, view)
    return items


def _validated_copy(item: object, cls: str) -> Finding | Skip:
    """Rebuild `item` from its fields. That checks their types, which msgspec's constructors do not."""
    if not isinstance(item, Finding | Skip):
        raise DeskError(f"it gave a {type(item).__name__}, which is neither a Finding nor a Skip")
    item_type: Any = Finding if isinstance(item, Finding) else Skip
    try:
        fields = msgspec.to_builtins(item, builtin_types=(bytes,))
        # This raises on a surrogate that stands for no byte, which could not be written to the trace.
        printable(_join_strings(fields))
        copy: Finding | Skip = msgspec.convert(fields, item_type, builtin_types=(bytes,))
    except (msgspec.ValidationError, TypeError, UnicodeError) as error:
        raise DeskError(f"it gave a malformed {item_type.__name__}: {error}") from None
    if copy.cls != cls:
        raise DeskError(f"it gave the class {copy.cls!r}, and may give only {cls!r}")
    return copy


def _join_strings(value: object) -> str:
    """Return all the strings inside `value`, at any depth, as one."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return " ".join(_join_strings(item) for item in value)
    return value if isinstance(value, str) else ""


def _check_finding(finding: Finding, view: CommitView) -> None:
    """Raise DeskError unless the finding's subject, line, locks and repair are fit for an entry."""
    if finding.line < 0 or not finding.subject:
        raise DeskError(f"its finding in {finding.file} needs a subject, and a line of 0 or more")
    if any(is_outside_repository(lock) for lock in finding.locks or ()):
        raise DeskError(f"its finding in {finding.file} has a lock outside the repository")
    if isinstance(finding.repair, EditRepair):
        ordered_edits(view.content(finding.file), [finding.repair])  # Raises if they do not fit the file.
    elif finding.repair:
        raise DeskError("it gave a repair that is not an EditRepair")
