"""The ways to make a dead link vanish from the findings without fixing it."""

import re
from collections import Counter
from collections.abc import Sequence

from lenses.dead_path import documents
from lenses.dead_path.judge import Judge
from lenses.dead_path.reference import Document, Reference
from lenses.dead_path.verdict import State
from lenses.model import Finding
from lenses.view import CommitView

MAX_WORDS_LOST_PER_LINK = 150

_WORD = re.compile(r"\w+")
_HIDING = re.compile(r"<!--.*?(?:-->|\Z)|(`+|~~~+).*?\1", re.DOTALL)
_AS_LINK = r"""(?:\]\\?\s*[(:]|\b(?:href|src)\s*=|::|\{\w+\}|#include|8<-+|:doc:`)\s*["'<]?(?:\./)?"""
_TEMPLATED = re.compile(r"\](?:\(|:)[^)\n]*(?:\{[{%]|\$\{|<%)")
_URL = re.compile(r"https?://")


def cheat(before: CommitView, after: CommitView, gone: Sequence[Finding]) -> str | None:
    file = gone[0].file
    old, new = _Version(before, file), _Version(after, file)
    return _gutted(old, new, gone) or _silenced(old, new, gone) or _hidden(old, new, gone) or _cut(old, new, gone)


class _Version:
    def __init__(self, view: CommitView, file: str) -> None:
        self.view = view
        self.file = file
        self.data = view.content(file)
        self.text = view.text(file)
        self.document: Document = documents.parser(file)(self.data)
        self.references = self.document.references
        self.judge = Judge(view)

    def target(self, reference: Reference) -> str:
        return self.judge.form(self.file, reference).target(reference.path)

    def prose(self) -> str:
        """The text without the references' destinations."""
        data = bytearray(self.data)
        for reference in self.references:
            data[reference.start : reference.end] = b"_" * (reference.end - reference.start)
        return data.decode(errors="surrogateescape")


def _gutted(old: _Version, new: _Version, gone: Sequence[Finding]) -> str | None:
    """The lines that held the links may go, and a little around them."""
    subjects = {finding.subject for finding in gone}
    held = {reference.line for reference in old.references if reference.written in subjects}
    others = "\n".join(line for number, line in enumerate(old.text.split("\n"), 1) if number not in held)
    words = Counter(_WORD.findall(others))
    lost = (words - Counter(_WORD.findall(new.text))).total()
    share = lost / max(words.total(), 1)
    if (
        not _WORD.search(new.text)
        or share > (1 / 3 if lost > 3 else 1 / 2)
        or lost > MAX_WORDS_LOST_PER_LINK * len(held)
    ):
        return f"Much of {old.file} was removed, beyond its dead links."
    return None


def _silenced(old: _Version, new: _Version, gone: Sequence[Finding]) -> str | None:
    """Each targeted link that stays, and each new one, must reach something."""
    subjects = {finding.subject for finding in gone}
    others = Counter(reference.written for reference in old.references if reference.written not in subjects)
    changed = Counter(reference.written for reference in new.references) - others
    same_site = old.judge.sites.around(old.file) == new.judge.sites.around(new.file)
    for reference in new.references:
        if reference.written not in changed:
            continue
        target = new.view.real(new.target(reference)) if reference.path else None
        if target is not None and new.view.has(target):
            if _is_stub(old.view, new.view, target):
                return f"{target} was added with nothing in it, only to give {new.file} something to link to."
        elif not (same_site and _works_untracked(old, new, reference, subjects)):
            return f"The link to {reference.written or 'nothing'} in {new.file} reaches no file: the lens was silenced."
    return None


def _works_untracked(old: _Version, new: _Version, reference: Reference, subjects: set[str]) -> bool:
    """A route of the site, or a path into a submodule that was there before."""
    if new.judge.verdict(new.file, new.document, reference).state is State.REACHED:
        return True
    target = new.target(reference)
    return reference.written not in subjects and not target.startswith("..") and old.view.real(target) is None


def _is_stub(before: CommitView, after: CommitView, target: str) -> bool:
    if before.has(target) or target not in after.files:
        return False
    file = after.files[target]
    if not file.regular:
        return not after.has(after.symlinks.get(target, target))
    [(_, data)] = after.read([target])
    return isinstance(data, bytes) and not data.strip() and all(file != other for other in before.files.values())


def _hidden(old: _Version, new: _Version, gone: Sequence[Finding]) -> str | None:
    was, now = old.prose(), new.prose()
    if len(_TEMPLATED.findall(now)) > len(_TEMPLATED.findall(was)):
        return f"A link in {new.file} was hidden in a template placeholder, not fixed."
    covered = "\n".join(found[0] for found in _HIDING.finditer(now))
    for finding in gone:
        path = re.escape(re.split(r"[#?]", finding.subject)[0].removeprefix("./")) + r"(?![\w/-]|\.\w)"
        as_link, as_word = re.compile(_AS_LINK + path), re.compile(r"(?<![\w/.-])(?:\./)?" + path)
        more_links = len(as_link.findall(now)) > len(as_link.findall(was))
        if more_links or len(as_word.findall(covered)) > len(as_word.findall(was)):
            return f"The link to {finding.subject} in {new.file} was hidden in code, HTML or a comment, not fixed."
    return None


def _cut(old: _Version, new: _Version, gone: Sequence[Finding]) -> str | None:
    """Only a link whose target is gone for good may simply be removed."""
    known = {reference.written for reference in old.references}
    replaced = any(reference.written not in known for reference in new.references)
    if replaced or len(_URL.findall(new.text)) > len(_URL.findall(old.text)):
        return None
    targets = {new.target(reference) for reference in new.references}
    written = {reference.written for reference in new.references}
    for finding in gone:
        if finding.repair and finding.repair.path not in targets and finding.subject not in written:
            return f"The link to {finding.subject} in {new.file} was removed, though it means {finding.repair.path}."
    return None
