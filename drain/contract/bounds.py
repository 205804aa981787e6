"""Which files a piece of work may change: those inside its `locks`, and outside its `protect`."""

from fnmatch import fnmatchcase

from drain.contract.model import Contract
from drain.contract.named_paths import paths_named_by
from drain.workspace.base import Base
from fleet.files import printable
from gate.model.entry import is_pattern, lock_covers
from gate.model.wording import name_first


def files_named_by_verify(base: Base, contract: Contract, start: str) -> list[str]:
    """Return the files that `verify` names, which count as harness, except those that `locks` allows to change."""
    if not contract.verify:
        return []
    locks = contract.entry.locks
    named = [path for path in paths_named_by(contract.verify) if not any(lock_covers(lock, path) for lock in locks)]
    return sorted(base.mirror.blobs(start, named))


def why_out_of_bounds(base: Base, contract: Contract, start: str, commit: str) -> str | None:
    """Return what is wrong with the set of files that the work changed, or None."""
    changed = [printable(path) for path in base.mirror.changes(start, commit)]
    if not changed:
        return "nothing was changed"
    locks = [printable(lock) for lock in contract.entry.locks]
    outside = [path for path in changed if not any(lock_covers(lock, path) for lock in locks)]
    if locks and outside:
        return f"it changed {name_first(outside)}, outside its locks"
    protected = [printable(path) for path in contract.entry.protect or []]
    touched = [path for path in changed if any(_protects(each, path) for each in protected)]
    if touched:
        return f"it changed {name_first(touched)}, which is protected"
    return None


def _protects(protected: str, path: str) -> bool:
    """Whether an item of `protect` covers a path. `*` also matches `/`, and a matched folder covers all in it."""
    if lock_covers(protected, path):
        return True
    if not is_pattern(protected):
        return False
    for pattern in (protected, protected.replace("**/", "")):
        if fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*"):
            return True
    return False
