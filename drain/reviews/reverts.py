"""Noticing that work which was merged on an earlier day has left the base again."""

import re

from drain.reviews import endings
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from gate.model.entry import Entry
from gate.model.events import Scanned, Written
from gate.storage import trace
from gate.verbs import reconciling

NIGHTS = 30  # how long merged work is watched

_MAY_BE_MERGE = re.compile(rb'"merged"')
_ONLY_GREEN = "Its contract is green"  # Traces of 0.1.0 record someone else's fix as a merge, in these words.


def recently_merged(context: RunContext) -> list[Entry]:
    """Return the entries that were closed as merged in the last nights, and have not been written since."""
    paths = trace.paths(context.home.traces)[-NIGHTS:]
    writes = [event for event in trace.matching(paths, _MAY_BE_MERGE) if isinstance(event, Written)]
    merges = [write for write in writes if write.verb == "merged" and not write.detail.startswith(_ONLY_GREEN)]
    versions = {write.entry.id: write.entry.version for write in merges}
    with context.gate.batch() as batch:
        entries = [entry_file.entry for entry_file in batch.all_readable(versions)]
    return [entry for entry in entries if entry.review and entry.version == versions[entry.id]]


def reopen_reverted(context: RunContext, base: Base, merged: list[Entry], last_scan: Scanned | None) -> None:
    """Put each of the project's `merged` entries to the owner whose work was reverted, or reset away."""
    due = [entry for entry in merged if entry.project == base.project.name and not _was_seen(base, entry, last_scan)]
    suspects = [entry for entry in due if _why_undone(base, entry)]
    if not suspects:
        return
    # The merge may only be newer than this look at the base, so look again.
    fresh_base = base.again(context.home, pushed=base.remote is not None)
    for entry in suspects:
        why = _why_undone(fresh_base, entry)
        with context.gate.batch(verb="reconcile") as batch:
            current = batch.find_readable(entry.id)
            if why and current and current.entry.version == entry.version:
                reconciling.ask_about_revert(batch, entry.id, why)


def _was_seen(base: Base, entry: Entry, last_scan: Scanned | None) -> bool:
    """Whether an earlier night has looked for the merged work at this very commit."""
    if not last_scan or last_scan.commit != base.commit:
        return False
    return entry.since is not None and last_scan.at is not None and entry.since < last_scan.at


def _why_undone(base: Base, entry: Entry) -> str | None:
    review = entry.review
    assert review
    if not endings.is_same_side(base, review) or not endings.is_readable(base, review):
        return None
    change = endings.change_of(base, review)
    if change.is_in(base.commit):
        return None
    found = change.find_on(base.commit, since=review.base)
    if found:
        return endings.describe_revert(base, found) if found.state == "reverted" else None
    return f"Its work was merged, and {base.branch} no longer has it." if change.is_absent_from(base.commit) else None
