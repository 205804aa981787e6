"""Judges work that fixed a document's dead URLs into its own repository."""

from collections.abc import Sequence

from lenses.dead_path.cheats import find_removed_text, is_new_stub
from lenses.dead_path.choices import describe_choice
from lenses.dead_path.own_urls import FileUrl, find_file_urls
from lenses.dead_path.restoring import is_restored
from lenses.dead_path.versions import DocumentChange
from lenses.dead_path.web_links import why_url_is_dead
from lenses.model import Finding
from lenses.view import CommitView


def find_cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    """Return how the findings `gone` of one document vanished without being fixed, or None if they were fixed."""
    change = DocumentChange(before, after, gone)
    file = change.file
    dead = _dead_urls(change)
    for url in dead:
        if is_new_stub(before, after, url.target):
            return f"{url.target} was added with nothing in it, only to give {file} something to link to."
        is_still_written = url.written in change.new.addresses
        if is_still_written and not after.has(url.target):
            return f"{url.written} is still in {file} and reaches no file: the lens was silenced."
    missing = [url.target for url in dead if not after.has(url.target)]
    for address in change.added_addresses:
        fault = None if address.startswith("#") else why_url_is_dead(after, address, missing)
        if fault:
            return f"The link to {address} in {file} {fault}."
    for reference in change.kept_or_added:
        if not reference.path or not after.has(change.new.target(reference)):
            return f"The link to {reference.written or 'nothing'} in {file} reaches no file."
    if not change.added_addresses and not change.kept_or_added:
        for subject, meant in change.repair_paths.items():
            if subject not in change.new.text:
                return f"The link to {subject} in {file} was removed, though it means {meant}."
    return find_removed_text(change, {url.line for url in dead})


def find_doubts(before: CommitView, after: CommitView, fixed: Sequence[Finding]) -> list[str]:
    """Return a clause for each file that the work wrote, and for the new targets that it chose."""
    change = DocumentChange(before, after, fixed)
    written = sorted({url.target for url in _dead_urls(change) if after.has(url.target)})
    doubts = [
        f"it wrote the missing {target}, which only a reader can check"
        for target in written
        if not is_restored(before, after, target)
    ]
    repaired = {finding.repair.text for finding in fixed if finding.repair}
    chosen = [address for address in change.added_addresses if address not in repaired]
    meant = change.repair_paths.values()
    chosen += [each.written for each in change.kept_or_added if change.new.target(each) not in meant]
    if chosen:
        doubts.append(describe_choice(f"{change.file} now links to", chosen, sorted(change.subjects)))
    return doubts


def _dead_urls(change: DocumentChange) -> list[FileUrl]:
    return [url for url in find_file_urls(change.old.data) if url.written in change.subjects]
