"""A lens entry's contract, its title, and carrying out its edits."""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import groupby
from pathlib import Path

from fleet.errors import DeskError
from fleet.files import printable
from lenses import isolate, policy
from lenses.cache import Cache
from lenses.model import EditRepair, Finding, Scan
from lenses.readers import limits
from lenses.registry import FILED, LENSES, CheatGuard, lens_of
from lenses.scan import scan
from lenses.target import Target

Identity = tuple[str, str, str]
_APART_S = 600


def objection(before: Target, after: Target, targeted: Collection[Identity], cache: Path | None = None) -> str | None:
    """Why going from `before` to `after` does not fix the targeted findings, as one sentence. None if it does."""
    wanted = set(targeted)
    classes = policy.allowed_classes(before.settings, before.project).intersection(FILED) | {
        cls for cls, _, _ in wanted
    }
    old = scan(before, classes, cache)
    if not limits.is_timed() and any(limits.TOO_SLOW in skip.reason for skip in old.skips):
        # That file is most likely still there, and nothing could interrupt this thread.
        return isolate.call(partial(objection, before, after, wanted, cache), "checking the work", _APART_S)
    new = scan(after, classes, cache)
    gone = [finding for finding in old.findings if finding.identity in wanted]
    reason = (
        _unknown(before, old, new, wanted)
        or _left_or_new(after, old, new, wanted)
        or _cheat(before, after, gone, cache)
    )
    return printable(reason) if reason else None


def apply(content: bytes, repairs: Iterable[EditRepair]) -> bytes:
    """`content` with the repairs' edits made. Identical edits count once; others may not overlap."""
    edits = {(edit.start, edit.end, edit.new) for repair in repairs for edit in repair.edits}
    parts, done = [], 0
    for start, end, new in sorted(edits):
        if not done <= start <= end <= len(content):
            raise DeskError(f"the repair of bytes {start} to {end} overlaps another, or lies outside the file")
        parts += [content[done:start], new]
        done = end
    return b"".join([*parts, content[done:]])


def title(cls: str, file: str, findings: Collection[Finding]) -> str:
    noun = next((lens.CLASSES[cls] for lens in LENSES.values() if cls in lens.CLASSES), f"{cls} finding")
    return f"{len(findings)} {noun}{'' if len(findings) == 1 else 's'} in {' '.join(printable(file).splitlines())}"


def _unknown(target: Target, old: Scan, new: Scan, wanted: set[Identity]) -> str | None:
    for cls, _, _ in sorted(wanted):
        if lens_of(cls, target.settings) is None:
            return f"no lens finds {cls}, so the work cannot be checked."
    places = {(cls, place) for cls, file, _ in wanted for place in (file, None)}
    for skip in (*new.skips, *old.skips):
        if (skip.cls, skip.file) in places or ((skip.cls, None) in places and skip not in old.skips):
            return f"the {skip.cls} lens skipped {skip.file or 'the project'}: {skip.reason}."
    return None


def _left_or_new(target: Target, old: Scan, new: Scan, wanted: set[Identity]) -> str | None:
    if left := [finding for finding in new.findings if finding.identity in wanted]:
        return f"this is still there: {_named(left)}."
    known = {finding.identity for finding in old.findings}
    fresh = [finding for finding in new.findings if finding.identity not in known]
    outcome = policy.sort(fresh, target.settings, target.project)
    if added := [*outcome.filed, *(finding for finding in outcome.reported if finding.cls in outcome.floods)]:
        return f"the change adds a fault: {_named(added)}."
    return None


def _named(findings: list[Finding]) -> str:
    first, others = findings[0], len(findings) - 1
    return f"{first.subject} in {first.file} ({first.cls})" + (f", and {others} more" if others else "")


def _cheat(before: Target, after: Target, gone: list[Finding], cache: Path | None) -> str | None:
    from lenses.view import CommitView

    old, new = (CommitView(target, Cache(cache)) for target in (before, after))
    by_identity = sorted(gone, key=lambda finding: finding.identity)
    try:
        for (cls, file), findings in groupby(by_identity, key=lambda finding: (finding.cls, finding.file)):
            if file not in new.files or old.files[file].regular != new.files[file].regular:
                return f"{file} was deleted, moved or replaced, which fixes nothing in it."
            lens = lens_of(cls, before.settings)
            if isinstance(lens, CheatGuard) and (reason := lens.cheat(old, new, list(findings))):
                return reason
    except DeskError as error:
        return f"the work cannot be checked: {error}."
    return None
