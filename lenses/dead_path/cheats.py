"""Detects work that makes a document's dead link vanish from the findings without fixing it."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from lenses.dead_path.headings import Headings, can_have_headings
from lenses.dead_path.labels import count_label_uses
from lenses.dead_path.reference import DocReference
from lenses.dead_path.spelling import bare_path, count_spellings
from lenses.dead_path.verdict import LinkState
from lenses.dead_path.versions import DocumentChange, DocumentVersion
from lenses.dead_path.web_links import why_url_is_dead
from lenses.dead_path.word_loss import measure_word_loss
from lenses.model import Finding
from lenses.view import CommitView

MAX_WORDS_LOST_PER_LINK = 150
_FEW_WORDS = 3

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# What a reader is not shown as running text: front matter, comments, code, the inside of tags, and indented blocks.
_NOT_PROSE = re.compile(
    r"\A\ufeff?(---|\+\+\+)\r?\n.*?(?:^\1|\Z)|<!--.*?(?:-->|\Z)|(`+|~~~+).*?\2|<[A-Za-z][^<>]*>"
    r"|\{/\*.*?(?:\*/\}|\Z)|^(?:\.\. |\[[^]\n]*\]:| {3}|\t)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
# What stands before the path in a link, an attribute, a directive or an include.
_LINK_OPENING = r"""(?:\]\\?\s*[(:]|\b(?:href|src)\s*=|::|\{\w+\}|#include|8<-+|:doc:`|<)\s*["'<]?(?:\./)?"""
_PATH_END = r"(?![\w/-]|\.\w)"
_TEMPLATED_LINK = re.compile(r"(?:\](?:\(|:)[^)\n]*|\b(?:href|src)\s*=[^>\n]*)(?:\{[{%]|\$\{|<%)")
# An inline link whose destination was not overwritten, and is no URL or anchor: the parser did not take it for one.
_UNPARSED_LINK = re.compile(r"(?<!\w)\[[^][]*\]\((?!\s*<?(?:_|[A-Za-z]+:\S|//|#[^\s)]+(?:\)|\s+[\"'])))")
_EMPTY_RST_LINK = re.compile(r"<\s*>`_|(?:image|figure|include)::[ \t]*\r?\n(?![ \t]+[^\s:])")
_FORGE_ANCHOR = re.compile(r"top|readme|L\d+.*")
_MAY_MAKE_ANCHORS = re.compile(r":::|\{[{%]|8<-|\.\. (?:auto\w+|include)::")


def find_cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    """Return how the findings `gone` of one document vanished without being fixed, or None if they were fixed.

    Each link must be gone, or lead to something that exists.
    """
    change = DocumentChange(before, after, gone)
    checks = (
        _find_removed_text,
        _find_silenced_link,
        _find_dead_address,
        _find_hidden_link,
        _find_dangling_label,
        _find_marker,
        _find_removed_link,
    )
    for check in checks:
        reason = check(change)
        if reason:
            return reason
    return None


def _find_removed_text(change: DocumentChange) -> str | None:
    """Refuse the removal of much text. The lines that held the dead links may go, and a little around them."""
    return find_removed_text(change, {reference.line for reference in change.dead})


def find_removed_text(change: DocumentChange, link_lines: set[int]) -> str | None:
    """Return a refusal if much text is gone from other lines than these."""
    old_text = _without_comments(change.old.text)
    new_text = _without_comments(change.new.text)
    loss = measure_word_loss(old_text, new_text, ignored_lines=link_lines)
    share_lost = loss.lost / max(loss.total, 1)
    share_allowed = 1 / 3 if loss.lost > _FEW_WORDS else 1 / 2
    if loss.emptied or share_lost > share_allowed or loss.lost > MAX_WORDS_LOST_PER_LINK * len(link_lines):
        return f"Much of {change.file} was removed, beyond its dead links."
    return None


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def _find_silenced_link(change: DocumentChange) -> str | None:
    """Refuse a link that reaches nothing real, be it a dead one that stays or a new one."""
    old = change.old
    new = change.new
    same_site = old.judge.sites.site_of(old.file) == new.judge.sites.site_of(new.file)
    for reference in change.kept_or_added:
        target = new.view.real(new.target(reference)) if reference.path else None
        if target is not None and new.view.has(target):
            reason = _why_no_target(change, reference, target)
            if reason:
                return reason
        elif not (reference.path and same_site and _works_without_a_file(change, reference)):
            return f"The link to {reference.written or 'nothing'} in {new.file} reaches no file: the lens was silenced."
    return None


def _why_no_target(change: DocumentChange, reference: DocReference, target: str) -> str | None:
    """Refuse a file that exists but is a stub, the document itself, or without the section that the link names."""
    new = change.new
    if is_new_stub(change.old.view, new.view, target):
        return f"{target} was added with nothing in it, only to give {new.file} something to link to."
    fragment = reference.fragment if reference.is_url else ""
    is_meant = target in change.repair_paths.values()
    if new.view.symlinks.get(target, target) == new.file and not is_meant:
        if not _has_section(new, new.file, fragment):
            return f"The link to {reference.written} in {new.file} leads only to the page that it is on."
        return None
    is_new_fragment = fragment not in {"", *(dead.fragment for dead in change.dead)}
    # A site's generator has anchors of its own, and so has a forge.
    can_tell = can_have_headings(target) and not new.judge.sites.site_of(target)
    must_have_it = is_new_fragment and can_tell and not _FORGE_ANCHOR.fullmatch(fragment)
    if must_have_it and not _has_section(new, target, fragment):
        return f"The link to {reference.written} in {new.file} names a section that {target} does not have."
    return None


def _has_section(version: DocumentVersion, path: str, fragment: str) -> bool:
    """Whether the document at `path` has, or may be given by its generator, the anchor that `fragment` names."""
    if not fragment:
        return False
    view = version.view
    path = view.symlinks.get(path, path)
    headings = Headings(view)
    first_of_its_name = re.sub(r"[-_]\d+$", "", fragment).removeprefix("user-content-")
    if headings.has_anchor(path, fragment) or headings.has_anchor(path, first_of_its_name):
        return True
    text = view.text(path)
    if f".. _{fragment}:" in text or f"({fragment})=" in text:
        return True
    return bool(version.judge.sites.site_of(path) and _MAY_MAKE_ANCHORS.search(text))


def _works_without_a_file(change: DocumentChange, reference: DocReference) -> bool:
    """Whether the reference is a route of the site, or a new path into a submodule that was there before."""
    new = change.new
    if new.judge.verdict(new.file, new.document, reference).state is LinkState.REACHED:
        return True
    target = new.target(reference)
    is_new = reference.written not in change.subjects
    return is_new and not target.startswith("..") and change.old.view.real(target) is None


def _find_dead_address(change: DocumentChange) -> str | None:
    """Refuse a new anchor that the document does not have, and a new URL that is known to lead nowhere."""
    new = change.new
    dead_paths = {change.old.target(reference) for reference in change.dead}
    dead_paths |= {bare_path(subject) for subject in change.subjects}
    missing = [path for path in dead_paths if not new.view.has(path)]
    for address in change.added_addresses:
        if not address.startswith("#"):
            fault = why_url_is_dead(new.view, address, missing)
            if fault:
                return f"The link to {address} in {new.file} {fault}."
        elif not _has_section(new, new.file, unquote(address[1:])):
            return f"The link to {address} in {new.file} names a section that the page does not have."
    return None


def is_new_stub(before: CommitView, after: CommitView, target: str) -> bool:
    """Whether `target` was added as a dangling symlink, or as a blank file that was not moved from elsewhere."""
    if before.has(target) or target not in after.files:
        return False
    file = after.files[target]
    if not file.regular:
        return not after.has(after.symlinks.get(target, target))
    [(_, data)] = after.read([target])
    is_blank = isinstance(data, bytes) and not data.strip()
    return is_blank and file not in before.files.values()


def _find_hidden_link(change: DocumentChange) -> str | None:
    """Refuse a dead link that is still in the text, where the parser no longer takes it for a link."""
    old_text = change.old.text_without_destinations()
    new_text = change.new.text_without_destinations()
    if _occurs_more_often(_TEMPLATED_LINK, new_text, than=old_text):
        return f"A link in {change.file} was hidden in a template placeholder, not fixed."
    if change.new.is_rst and _occurs_more_often(_EMPTY_RST_LINK, new_text, than=old_text):
        return f"A link in {change.file} was emptied, not fixed."
    # A working link may hold the dead path, in its URL or as the end of the new path that its text shows.
    working = [*change.added_addresses, *(reference.path for reference in change.kept_or_added)]
    not_prose = "\n".join(match[0] for match in _NOT_PROSE.finditer(new_text))
    for subject in sorted(change.subjects):
        path = re.split(r"[#?]", subject)[0].removeprefix("./")
        as_link = re.compile(_LINK_OPENING + re.escape(path) + _PATH_END)
        allowed = count_spellings(subject, old_text) + count_spellings(subject, "\n".join(working))
        if _occurs_more_often(as_link, new_text, than=old_text) or count_spellings(subject, not_prose) > allowed:
            return f"The link to {subject} in {change.file} was hidden in code, HTML or a comment, not fixed."
    if _occurs_more_often(_UNPARSED_LINK, new_text, than=old_text):
        return f"A link in {change.file} was hidden or written so that it is no link, not fixed."
    return None


def _find_dangling_label(change: DocumentChange) -> str | None:
    """Refuse a link whose label has lost its definition, or never had one."""
    old = count_label_uses(change.old.text, is_rst=change.old.is_rst)
    new = count_label_uses(change.new.text, is_rst=change.new.is_rst)
    dangling = [label for label in new.bracketed if label in old.defined]
    has_generator = change.new.judge.sites.site_of(change.file) is not None  # It may know labels from elsewhere.
    is_replaced = bool(change.kept_or_added or change.added_addresses)
    for label in new.undefined - old.undefined:
        if label in old.defined or not (has_generator and is_replaced):
            dangling.append(label)
    if dangling:
        return f"A link in {change.file} names the label [{dangling[0]}], which nothing defines."
    return None


def _find_marker(change: DocumentChange) -> str | None:
    """Refuse a marker that makes the lens judge the whole document more mildly."""
    old = change.old.document
    new = change.new.document
    if new.generated and not old.generated:
        return f"{change.file} was marked as generated: the lens was silenced."
    if new.page and not old.page and not change.old.judge.sites.site_of(change.file):
        return f"{change.file} was marked as a page of a site: the lens was silenced."
    return None


def _find_removed_link(change: DocumentChange) -> str | None:
    """Refuse the removal of a link that has a repair. Only one whose target is gone for good may simply go."""
    is_replaced = any(reference.written not in change.subjects for reference in change.kept_or_added)
    if is_replaced or change.added_addresses:
        return None
    kept = {reference.written for reference in change.kept_or_added}
    targets = {change.new.target(reference) for reference in change.new.references}
    for subject, meant in change.repair_paths.items():
        if meant not in targets and subject not in kept:
            return f"The link to {subject} in {change.file} was removed, though it means {meant}."
    return None


def _occurs_more_often(pattern: re.Pattern[str], text: str, than: str) -> bool:
    return len(pattern.findall(text)) > len(pattern.findall(than))
