"""Judges work on a document's dead anchors: each link must stay a link, and lead somewhere."""

from collections import Counter
from collections.abc import Sequence
from html import unescape
from posixpath import dirname
from urllib.parse import unquote

from lenses.dead_anchor.judge import AnchorJudge
from lenses.dead_anchor.outline import is_local, read_links
from lenses.dead_path.choices import describe_choice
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
        self._dead = {unquote(unescape(finding.subject)) for finding in gone}
        self._meant = {unquote(finding.repair.text) for finding in gone if finding.repair}
        self._kept = sorted(self._dead & new.keys())
        self._added = new - old
        self._removed_count = sum((old - new)[url] for url in self._dead)

    def find_cheat(self) -> str | None:
        """Return how the findings vanished without being fixed, or None if they were fixed."""
        file = self._file
        if self._added.total() < self._removed_count:
            return f"A link in {file} was removed or hidden, not led to its heading."
        lines = {finding.line for finding in self._gone}
        loss = measure_word_loss(self._before.text(file), self._after.text(file), ignored_lines=lines)
        if loss.lost > MAX_WORDS_LOST_PER_LINK * max(self._removed_count, len(lines)):
            return f"Much of {file} was removed, beyond its dead anchors."
        for url in (*self._kept, *self._added):
            fault = self._find_fault(url)
            if fault:
                return f"The link to {url or 'nothing'} in {file} {fault}."
        return None

    def find_doubts(self) -> list[str]:
        """Return a clause for the targets that the work chose, and for the anchors that it made."""
        doubts = [f"it made an anchor for {url}, whose place only a reader can check" for url in self._kept]
        chosen = [url for url in self._added if url not in self._meant]
        if chosen:
            replaced = sorted(self._dead.difference(self._kept))
            doubts.append(describe_choice(f"{self._file} now links to", chosen, replaced))
        return doubts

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
