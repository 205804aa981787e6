"""Names the choices that no machine can check in work that fixed a document's dead links."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from lenses.dead_path.labels import count_label_uses
from lenses.dead_path.reference import DocReference
from lenses.dead_path.restoring import is_restored
from lenses.dead_path.spelling import bare_path, count_spellings
from lenses.dead_path.versions import DocumentChange
from lenses.model import Finding
from lenses.view import CommitView

_PAGE_ENDING = re.compile(r"(?:/(?:index|README))?(?:\.(?:mdx?|rst|html))?$")


def find_doubts(before: CommitView, after: CommitView, fixed: Sequence[Finding]) -> list[str]:
    """Return a clause for each page that the work wrote, and for the new targets that it chose."""
    change = DocumentChange(before, after, fixed)
    doubts = [*_describe_written_pages(change), *_describe_mentions(change)]
    chosen = [*_chosen_paths(change), *change.added_addresses, *_chosen_labels(change)]
    if chosen:
        replaced = change.subjects - {reference.written for reference in change.new.references}
        doubts.append(describe_choice(f"{change.file} now links to", chosen, sorted(replaced)))
    return doubts


def describe_choice(opening: str, chosen: Sequence[str], replaced: Sequence[str]) -> str:
    """Return the clause for new targets that took the place of dead ones."""
    place = f" in place of {_name_some(replaced)}" if replaced else ""
    return f"{opening} {_name_some(chosen)}{place}, which nothing confirms"


def _name_some(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(name[:200] for name in distinct[:3])
    return f"{shown} and {len(distinct) - 3} more" if distinct[3:] else shown


def _describe_written_pages(change: DocumentChange) -> Iterator[str]:
    """Describe the dead links that work now because their target came, unless it came back from history."""
    new = change.new
    dead_targets = {change.old.target(reference) for reference in change.dead}
    for target in sorted(dead_targets & {new.target(reference) for reference in change.kept_or_added}):
        if change.old.view.has(target) or is_restored(change.old.view, new.view, target):
            continue
        if new.view.has(target):
            yield f"it wrote the missing page {target}, which only a reader can check"
        elif not any(_page_of(target) == _page_of(path) for path in change.repair_paths.values()):
            yield f"it made something else answer for the missing {target}, which only a reader can check"


def _describe_mentions(change: DocumentChange) -> Iterator[str]:
    """Describe the dead paths that became running text."""
    old_text = change.old.text_without_destinations()
    new_text = change.new.text_without_destinations()
    if change.kept_or_added or change.added_addresses:
        return  # The path may be a part of the new link's text.
    for subject in sorted(change.subjects):
        looks_like_path = "." in bare_path(subject) or "/" in bare_path(subject)
        if looks_like_path and count_spellings(subject, new_text) > count_spellings(subject, old_text):
            yield f"{change.file} still names {subject} in its text, which only a reader can check"


def _chosen_paths(change: DocumentChange) -> Iterator[str]:
    """Yield each added reference that leads neither to a dead link's own target nor to the one that it meant."""
    dead_targets = {change.old.target(reference) for reference in change.dead}
    meant = Counter(change.repair_paths.get(reference.written) for reference in change.dead)
    for reference in change.kept_or_added:
        path = next((path for path in meant if path and meant[path] > 0 and _leads_to(change, reference, path)), None)
        if path is not None:
            meant[path] -= 1
        elif change.new.target(reference) not in dead_targets:
            yield reference.written


def _leads_to(change: DocumentChange, reference: DocReference, path: str) -> bool:
    """Whether the reference names this file, its folder if it is an index, or its address on a site."""
    view = change.new.view
    target = change.new.target(reference)
    if view.real(target) == path:
        return True
    both_are_files = target in view.files and path in view.files
    return not both_are_files and _page_of(target) == _page_of(path)


def _page_of(path: str) -> str:
    return _PAGE_ENDING.sub("", path, count=1)


def _chosen_labels(change: DocumentChange) -> list[str]:
    """Return the labels that more links use than before, where no new destination accounts for them."""
    if change.kept_or_added or change.added_addresses:
        return []
    old = count_label_uses(change.old.text, is_rst=change.old.is_rst)
    new = count_label_uses(change.new.text, is_rst=change.new.is_rst)
    return [f"[{label}]" for label in new.defined - old.defined]
