"""What the drain needs for an entry that a lens filed: its title, its edits made, and the check of its contract.

The contract is that the targeted findings are gone, that no new fault came, and that nothing was merely hidden.
"""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import groupby
from pathlib import Path

from fleet.errors import DeskError
from fleet.files import printable
from lenses import isolate, policy
from lenses.cache import Cache
from lenses.edits import ordered_edits
from lenses.interface import CheatGuard, Doubter
from lenses.model import EditRepair, Finding, Scan
from lenses.readers import limits
from lenses.readers.earlier_versions import blob_id
from lenses.readers.history import PLAIN
from lenses.registry import DEAD_ANCHOR, DEAD_PATH, FILED, LENSES, lens_of
from lenses.scan import scan
from lenses.target import Target

Identity = tuple[str, str, str]  # A finding's class, file and subject.
_ISOLATED_TIMEOUT_S = 600


def why_not_fixed(
    before: Target, after: Target, targeted: Collection[Identity], cache: Path | None = None
) -> str | None:
    """Return a sentence on why going from `before` to `after` does not fix the targeted findings. None if it does."""
    identities = set(targeted)
    filed_classes = policy.allowed_classes(before.settings, before.project).intersection(FILED)
    classes = filed_classes | {cls for cls, _, _ in identities}
    before = before._replace(is_judged=True)
    after = after._replace(is_judged=True)
    old_scan = scan(before, classes, cache)
    has_slow_file = any(limits.TOO_SLOW in skip.reason for skip in old_scan.skips)
    if has_slow_file and not limits.can_interrupt():
        # That file is most likely still there, and nothing could interrupt this thread.
        check = partial(why_not_fixed, before, after, identities, cache)
        return isolate.call(check, "checking the work", _ISOLATED_TIMEOUT_S)
    new_scan = scan(after, classes, cache)
    gone = [finding for finding in old_scan.findings if finding.identity in identities]
    reason = (
        _why_not_checkable(before, old_scan, new_scan, identities)
        or _describe_remaining(new_scan, identities)
        or _describe_added(after, old_scan, new_scan, gone)
        or _find_cheat(before, after, gone, cache)
    )
    return printable(reason) if reason else None


def find_doubts(before: Target, after: Target, fixed: Collection[Finding], cache: Path | None = None) -> list[str]:
    """Return a clause for each choice in work that fixed these findings that no machine can check."""
    groups = [findings for findings in _group_by_file(fixed) if not _is_own_repair(before, after, findings)]
    if not groups:
        return []
    from lenses.view import CommitView  # The desk's own edits never need it.

    old_view = CommitView(before, Cache(cache))
    new_view = CommitView(after, Cache(cache))
    doubts: list[str] = []
    for findings in groups:
        lens = lens_of(findings[0].cls, before.settings)
        if not isinstance(lens, CheatGuard):
            doubts.append(
                f"the {findings[0].cls} lens cannot tell a true fix of {findings[0].file} from a hidden fault"
            )
        if not isinstance(lens, Doubter):
            continue
        try:
            doubts += lens.doubts(old_view, new_view, findings)
        except DeskError as error:
            doubts.append(f"the work on {findings[0].file} could not be looked into: {error}")
    return [printable(doubt) for doubt in dict.fromkeys(doubts)]


def apply_edits(content: bytes, repairs: Iterable[EditRepair]) -> bytes:
    """Return `content` with the repairs' edits made. Identical edits count once; others may not overlap."""
    parts = []
    copied_to = 0
    for edit in ordered_edits(content, repairs):
        parts += [content[copied_to : edit.start], edit.new]
        copied_to = edit.end
    parts.append(content[copied_to:])
    return b"".join(parts)


def entry_title(cls: str, file: str, findings: Collection[Finding]) -> str:
    """Return the title of the entry for these findings, such as "2 dead links in README.md"."""
    nouns = {name: noun for lens in LENSES.values() for name, noun in lens.CLASSES.items()}
    noun = nouns.get(cls, f"{cls} finding")
    plural = "" if len(findings) == 1 else "s"
    file_on_one_line = " ".join(printable(file).splitlines())
    return f"{len(findings)} {noun}{plural} in {file_on_one_line}"


def _group_by_file(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Return the findings in groups of one class and one file."""
    by_identity = sorted(findings, key=lambda finding: finding.identity)
    return [list(group) for _, group in groupby(by_identity, key=lambda finding: (finding.cls, finding.file))]


def _is_own_repair(before: Target, after: Target, findings: list[Finding]) -> bool:
    """Whether each of one file's findings has edits, and the work's version of the file is just what they make."""
    repairs = [finding.repair for finding in findings if isinstance(finding.repair, EditRepair)]
    if len(repairs) < len(findings):
        return False
    file = findings[0].file
    try:
        old = before.git.run("cat-file", "blob", f"{before.commit}:{file}", env=PLAIN).stdout
        new_id = after.git.text("rev-parse", f"{after.commit}:{file}", env=PLAIN).strip()
        return blob_id(apply_edits(old, repairs), like=new_id) == new_id
    except DeskError:
        return False


def _why_not_checkable(target: Target, old_scan: Scan, new_scan: Scan, targeted: set[Identity]) -> str | None:
    """Return why the scans prove nothing: a lens is gone, or it skipped a targeted file or newly skips another."""
    for cls, _, _ in sorted(targeted):
        if lens_of(cls, target.settings) is None:
            return f"no lens finds {cls}, so the work cannot be checked."
    classes = {cls for cls, _, _ in targeted}
    files = {(cls, file) for cls, file, _ in targeted}
    for skip in (*new_scan.skips, *old_scan.skips):
        if skip.cls not in classes:
            continue
        hides_target = skip.file is None or (skip.cls, skip.file) in files
        if hides_target or skip not in old_scan.skips:
            return f"the {skip.cls} lens skipped {skip.file or 'the project'}: {skip.reason}."
    return None


def _describe_remaining(new_scan: Scan, targeted: set[Identity]) -> str | None:
    remaining = [finding for finding in new_scan.findings if finding.identity in targeted]
    return f"this is still there: {_name_first(remaining)}." if remaining else None


def _describe_added(target: Target, old_scan: Scan, new_scan: Scan, gone: list[Finding]) -> str | None:
    """Describe the new findings that would be filed, or would be if there were not too many of them.

    Where those in `gone` are only reported themselves, new ones of their class count too.
    """
    known = {finding.identity for finding in old_scan.findings}
    new_findings = [finding for finding in new_scan.findings if finding.identity not in known]
    remaining = {finding.identity for finding in new_scan.findings}
    mended_paths = [old for old in old_scan.findings if old.cls == DEAD_PATH and old.identity not in remaining]
    new_findings = [finding for finding in new_findings if not _was_uncovered(finding, mended_paths)]
    outcome = policy.sort_findings(new_findings, target.settings, target.project)
    asked_for = {finding.cls for finding in policy.sort_findings(gone, target.settings, target.project).reported}
    also_counted = asked_for | outcome.floods.keys()
    added = outcome.filed + [finding for finding in outcome.reported if finding.cls in also_counted]
    return f"the change adds a fault: {_name_first(added)}." if added else None


def _was_uncovered(finding: Finding, mended_paths: list[Finding]) -> bool:
    """Whether this is the anchor of a link whose path was mended. It was dead before, but could not be judged."""
    fragment = finding.subject.partition("#")[2]
    mended = [old for old in mended_paths if old.file == finding.file]
    return finding.cls == DEAD_ANCHOR and any(old.subject.partition("#")[2] == fragment for old in mended)


def _name_first(findings: list[Finding]) -> str:
    """Name the first finding, and count the others."""
    first, *others = findings
    name = f"{first.subject} in {first.file} ({first.cls})"
    return f"{name}, and {len(others)} more" if others else name


def _find_cheat(before: Target, after: Target, gone: list[Finding], cache: Path | None) -> str | None:
    """Return how the findings in `gone` were hidden and not fixed, asking each one's lens. None if they were fixed."""
    from lenses.view import CommitView  # A night whose scans are all cached never loads it.

    old_view = CommitView(before, Cache(cache))
    new_view = CommitView(after, Cache(cache))
    try:
        for findings in _group_by_file(gone):
            cls, file, _ = findings[0].identity
            old = old_view.files.get(file)  # A finding may be about a file that is missing.
            new = new_view.files.get(file)
            is_lost = old is not None and (new is None or old.regular != new.regular)
            if is_lost and not all(finding.removable for finding in findings):
                return f"{file} was deleted, moved or replaced, which fixes nothing in it."
            lens = lens_of(cls, before.settings)
            if not isinstance(lens, CheatGuard):
                continue
            reason = lens.cheat(old_view, new_view, findings)
            if reason:
                return reason
    except DeskError as error:
        return f"the work cannot be checked: {error}."
    return None
