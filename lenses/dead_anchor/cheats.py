"""Judges work on a document's dead anchors: each link must lead somewhere, or be gone if it has no repair."""

import re
from collections import Counter
from collections.abc import Sequence
from html import unescape
from posixpath import dirname
from urllib.parse import unquote

from lenses.dead_anchor.judge import AnchorJudge
from lenses.dead_anchor.outline import is_local, read_links
from lenses.dead_anchor.renames import PageHistory
from lenses.dead_path.choices import describe_choice
from lenses.dead_path.labels import count_label_uses
from lenses.dead_path.paths import resolve
from lenses.dead_path.web_links import why_url_is_dead
from lenses.dead_path.word_loss import measure_word_loss
from lenses.model import Finding
from lenses.view import CommitView

MAX_WORDS_LOST_PER_LINK = 20


class LinkChange:
    """One document's links before and after the work that made the findings `gone` vanish from it."""

    def __init__(self, before: CommitView, after: CommitView, gone: Sequence[Finding]) -> None:
        self._before = before
        self._after = after
        self._gone = gone
        self._file = gone[0].file
        self._judge = AnchorJudge(after)
        old = Counter(read_links(before.content(self._file)))
        new = Counter(read_links(after.content(self._file)))
        self._dead = {_url_of(finding) for finding in gone}
        self._meant = {unquote(finding.repair.text) for finding in gone if finding.repair}
        self._kept = sorted(self._dead & new.keys())
        self._added = new - old
        self._removed = Counter({url: count for url, count in (old - new).items() if url in self._dead})

    def find_cheat(self) -> str | None:
        """Return how the findings vanished without being fixed, or None if they were fixed."""
        file = self._file
        repairable = {_url_of(finding) for finding in self._gone if finding.repair}
        if self._added.total() < sum(self._removed[url] for url in repairable):
            return f"A link in {file} was removed or hidden, not led to its heading."
        if self._has_unreplaced_link and self._leaves_remains():
            return f"A link in {file} was hidden or only partly removed, not fixed."
        lines = {finding.line for finding in self._gone}
        loss = measure_word_loss(self._before.text(file), self._after.text(file), ignored_lines=lines)
        if loss.emptied or loss.lost > MAX_WORDS_LOST_PER_LINK * max(self._removed.total(), len(lines)):
            return f"Much of {file} was removed, beyond its dead anchors."
        for url in (*self._kept, *self._added):
            fault = self._find_fault(url)
            if fault:
                return f"The link to {url or 'nothing'} in {file} {fault}."
        return None

    def find_doubts(self) -> list[str]:
        """Return a clause for the targets that the work chose, the anchors that it made, and doubtful removals."""
        doubts = [f"it made an anchor for {url}, whose place only a reader can check" for url in self._kept]
        chosen = [url for url in self._added if url not in self._meant]
        if chosen:
            replaced = sorted(self._dead.difference(self._kept))
            doubts.append(describe_choice(f"{self._file} now links to", chosen, replaced))
        if self._has_unreplaced_link and not chosen:
            unrepairable = [_url_of(finding) for finding in self._gone if not finding.repair]
            unsure = [url for url in unrepairable if url in self._removed and not self._was_section_removed(url)]
            doubts += [f"it removed the link to {url}, and history shows no such section going" for url in unsure]
        return doubts

    @property
    def _has_unreplaced_link(self) -> bool:
        return self._added.total() < self._removed.total()

    def _leaves_remains(self) -> bool:
        """Whether a removed link is still in the text, where it is no link, or its label is still used."""
        old_text = self._before.text(self._file)
        new_text = self._after.text(self._file)
        for finding in self._gone:
            spelling = re.compile(rf"(?<![\w/]){re.escape(finding.subject)}(?![\w%-])")
            is_as_frequent = len(spelling.findall(new_text)) >= len(spelling.findall(old_text))
            if _url_of(finding) in self._removed and is_as_frequent:
                return True
        old = count_label_uses(old_text, is_rst=False)
        new = count_label_uses(new_text, is_rst=False)
        return bool(new.undefined - old.undefined) or any(label in old.defined for label in new.bracketed)

    def _was_section_removed(self, url: str) -> bool:
        """Whether history shows that the link's page had its heading, and that no other took its place."""
        link = AnchorJudge(self._before).follow(self._file, url)
        if link is None:
            return False
        former = PageHistory(self._before, link.target).find_former_heading(link.fragment, link.audience)
        return former is not None and former.title_now is None

    def _find_fault(self, url: str) -> str | None:
        if not is_local(url):
            return why_url_is_dead(self._after, url, [])
        link = self._judge.follow(self._file, url)
        if link:
            return None if self._judge.works(link) else "names a heading that its page does not have"
        path = url.partition("#")[0].partition("?")[0]
        target = resolve(dirname(self._file), path)
        if url in self._dead or not path or target == self._file or not self._after.has(target):
            return "leads to no heading"
        if any(finding.repair and finding.repair.path == target for finding in self._gone):
            return "lost its anchor, though the heading is still there"
        return None


def _url_of(finding: Finding) -> str:
    return unquote(unescape(finding.subject))
