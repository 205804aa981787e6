"""Detects work that makes a document's dead link vanish from the findings without fixing it."""

import re
from collections import Counter
from collections.abc import Sequence

from lenses.dead_path import documents
from lenses.dead_path.judge import LinkJudge
from lenses.dead_path.reference import DocReference
from lenses.dead_path.verdict import LinkState
from lenses.dead_path.word_loss import measure_word_loss
from lenses.model import Finding
from lenses.view import CommitView

MAX_WORDS_LOST_PER_LINK = 150
_FEW_WORDS = 3

_COMMENT_OR_CODE = re.compile(r"<!--.*?(?:-->|\Z)|(`+|~~~+).*?\1", re.DOTALL)
# What stands before the path in a link, an attribute, a directive or an include.
_LINK_OPENING = r"""(?:\]\\?\s*[(:]|\b(?:href|src)\s*=|::|\{\w+\}|#include|8<-+|:doc:`)\s*["'<]?(?:\./)?"""
_PATH_START = r"(?<![\w/.-])(?:\./)?"
_PATH_END = r"(?![\w/-]|\.\w)"
_TEMPLATED_LINK = re.compile(r"\](?:\(|:)[^)\n]*(?:\{[{%]|\$\{|<%)")
_WEB_URL = re.compile(r"https?://")


def find_cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    """Return how the findings `gone` of one document vanished without being fixed, or None if they were fixed."""
    old = _DocumentVersion(before, gone[0].file)
    new = _DocumentVersion(after, gone[0].file)
    for check in (_find_removed_text, _find_silenced_link, _find_hidden_link, _find_removed_link):
        reason = check(old, new, gone)
        if reason:
            return reason
    return None


class _DocumentVersion:
    """A document as one commit has it, parsed."""

    def __init__(self, view: CommitView, file: str) -> None:
        self.view = view
        self.file = file
        self.data = view.content(file)
        self.text = view.text(file)
        self.document = documents.parser_for(file)(self.data)
        self.references = self.document.references
        self.judge = LinkJudge(view)

    def target(self, reference: DocReference) -> str:
        return self.judge.form_of(self.file, reference).target(reference.path)

    def text_without_destinations(self) -> str:
        """Return the text with each reference's destination overwritten by underscores."""
        data = bytearray(self.data)
        for reference in self.references:
            data[reference.start : reference.end] = b"_" * (reference.end - reference.start)
        return data.decode(errors="surrogateescape")


def _find_removed_text(old: _DocumentVersion, new: _DocumentVersion, gone: Sequence[Finding]) -> str | None:
    """Refuse the removal of much text. The lines that held the dead links may go, and a little around them."""
    subjects = {finding.subject for finding in gone}
    link_lines = {reference.line for reference in old.references if reference.written in subjects}
    loss = measure_word_loss(old.text, new.text, ignored_lines=link_lines)
    share_lost = loss.lost / max(loss.total, 1)
    share_allowed = 1 / 3 if loss.lost > _FEW_WORDS else 1 / 2
    if loss.emptied or share_lost > share_allowed or loss.lost > MAX_WORDS_LOST_PER_LINK * len(link_lines):
        return f"Much of {old.file} was removed, beyond its dead links."
    return None


def _find_silenced_link(old: _DocumentVersion, new: _DocumentVersion, gone: Sequence[Finding]) -> str | None:
    """Refuse a link that reaches nothing real, be it a dead one that stays or a new one."""
    subjects = {finding.subject for finding in gone}
    unrelated = Counter(reference.written for reference in old.references if reference.written not in subjects)
    to_check = Counter(reference.written for reference in new.references) - unrelated
    same_site = old.judge.sites.site_of(old.file) == new.judge.sites.site_of(new.file)
    for reference in new.references:
        if reference.written not in to_check:
            continue
        target = new.view.real(new.target(reference)) if reference.path else None
        if target is not None and new.view.has(target):
            if _is_new_stub(old.view, new.view, target):
                return f"{target} was added with nothing in it, only to give {new.file} something to link to."
        elif not (same_site and _works_without_a_file(old, new, reference, subjects)):
            return f"The link to {reference.written or 'nothing'} in {new.file} reaches no file: the lens was silenced."
    return None


def _works_without_a_file(
    old: _DocumentVersion, new: _DocumentVersion, reference: DocReference, subjects: set[str]
) -> bool:
    """Whether the reference is a route of the site, or a new path into a submodule that was there before."""
    if new.judge.verdict(new.file, new.document, reference).state is LinkState.REACHED:
        return True
    target = new.target(reference)
    return reference.written not in subjects and not target.startswith("..") and old.view.real(target) is None


def _is_new_stub(before: CommitView, after: CommitView, target: str) -> bool:
    """Whether `target` was added as a dangling symlink, or as a blank file that was not moved from elsewhere."""
    if before.has(target) or target not in after.files:
        return False
    file = after.files[target]
    if not file.regular:
        return not after.has(after.symlinks.get(target, target))
    [(_, data)] = after.read([target])
    is_blank = isinstance(data, bytes) and not data.strip()
    return is_blank and file not in before.files.values()


def _find_hidden_link(old: _DocumentVersion, new: _DocumentVersion, gone: Sequence[Finding]) -> str | None:
    """Refuse a dead link that is still in the text, where the parser no longer takes it for a link."""
    old_text = old.text_without_destinations()
    new_text = new.text_without_destinations()
    if _occurs_more_often(_TEMPLATED_LINK, new_text, than=old_text):
        return f"A link in {new.file} was hidden in a template placeholder, not fixed."
    new_comments_and_code = "\n".join(match[0] for match in _COMMENT_OR_CODE.finditer(new_text))
    for finding in gone:
        path = re.split(r"[#?]", finding.subject)[0].removeprefix("./")
        as_link = re.compile(_LINK_OPENING + re.escape(path) + _PATH_END)
        as_word = re.compile(_PATH_START + re.escape(path) + _PATH_END)
        in_unparsed_link = _occurs_more_often(as_link, new_text, than=old_text)
        if in_unparsed_link or _occurs_more_often(as_word, new_comments_and_code, than=old_text):
            return f"The link to {finding.subject} in {new.file} was hidden in code, HTML or a comment, not fixed."
    return None


def _find_removed_link(old: _DocumentVersion, new: _DocumentVersion, gone: Sequence[Finding]) -> str | None:
    """Refuse the removal of a link that has a repair. Only one whose target is gone for good may simply go."""
    old_links = {reference.written for reference in old.references}
    new_links = {reference.written for reference in new.references}
    was_replaced = bool(new_links - old_links) or _occurs_more_often(_WEB_URL, new.text, than=old.text)
    if was_replaced:
        return None
    targets = {new.target(reference) for reference in new.references}
    for finding in gone:
        if finding.repair and finding.repair.path not in targets and finding.subject not in new_links:
            return f"The link to {finding.subject} in {new.file} was removed, though it means {finding.repair.path}."
    return None


def _occurs_more_often(pattern: re.Pattern[str], text: str, than: str) -> bool:
    return len(pattern.findall(text)) > len(pattern.findall(than))
