"""Finds the dead anchors in a commit's Markdown files, and builds their repairs."""

import os
import re
from collections.abc import Iterator
from posixpath import dirname, relpath
from urllib.parse import unquote

from msgspec.structs import replace

from fleet.errors import BadInput
from fleet.files import printable
from lenses.dead_anchor.classes import DEAD_ANCHOR
from lenses.dead_anchor.judge import AnchorJudge, AnchorLink
from lenses.dead_anchor.renames import FormerHeading, PageHistory, find_respelt
from lenses.dead_path.documents import parser_for
from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.extensions import MARKDOWN
from lenses.dead_path.headings import Headings
from lenses.dead_path.reference import DocReference, Document
from lenses.model import Edit, EditRepair, Finding, Skip
from lenses.readers.limits import PastLimit, bounded
from lenses.view import CommitView, UnreadableFile

MAX_DEAD_PER_FILE = 200
_MAY_LINK_TO_ANCHOR = re.compile(
    rb"\][(:]\s*(?!https?:)[^\s#)]{0,500}#|\]\(<|href\s*=\s*[\"']?(?!https?:)[^\s#>]{0,500}#"
)
_SAME_PAGE_START = re.compile(rb"""((?:\][(:]|href\s*=)\s{0,80}["'<]?)#""")
_PLAIN_PATH = re.compile(r"[\w./-]+")


def find(view: CommitView) -> Iterator[Finding | Skip]:
    documents = [path for path, file in view.files.items() if path.lower().endswith(MARKDOWN) and file.regular]
    has_links = view.parsed(documents, _may_link_to_anchor, bool)
    files = [path for path in documents if has_links[path] is True and not is_exempt(path)]
    judge = AnchorJudge(view)
    judge.load(files)
    reporter = _Reporter(view, judge)
    for file in files:
        try:
            with bounded():
                failing = _find_failing_links(judge, file)
            if failing and not view.patterns.marked(file, "linguist-vendored"):
                yield from reporter.report(file, failing)
        except (UnreadableFile, PastLimit, BadInput) as error:
            yield Skip(DEAD_ANCHOR, printable(str(error)), file)


def _may_link_to_anchor(data: bytes) -> bool:
    return bool(_MAY_LINK_TO_ANCHOR.search(data))


def _find_failing_links(judge: AnchorJudge, file: str) -> dict[str, AnchorLink]:
    """Return the links of a document whose page lacks their anchor, by their decoded URL."""
    outline = judge.outline(file)
    if outline is None:
        raise UnreadableFile("its headings cannot be read")
    failing = {}
    for url in outline.links:
        link = judge.follow(file, url)
        if link and not judge.works(link) and not judge.is_excused(link):
            failing[url] = link
    if len(failing) > MAX_DEAD_PER_FILE:
        raise PastLimit(f"it names more than {MAX_DEAD_PER_FILE} anchors that are not there")
    return failing


def _parse_with_anchors(file: str, data: bytes) -> Document:
    """Parse a document, and keep the links within the page. The parser is shown those as paths."""
    document = parser_for(file)(_SAME_PAGE_START.sub(rb"\1_", data))
    references = []
    for reference in document.references:
        written = os.fsdecode(data[reference.start : reference.end])
        url = f"#{reference.url[1:]}" if written.startswith("#") else reference.url
        references.append(replace(reference, written=written, url=url))
    return replace(document, references=tuple(references))


class _Reporter:
    """Turns failing links into findings, with the help of history."""

    def __init__(self, view: CommitView, judge: AnchorJudge) -> None:
        self._view = view
        self._judge = judge
        self._headings = Headings(view)
        self._histories: dict[str, PageHistory] = {}

    def report(self, file: str, failing: dict[str, AnchorLink]) -> Iterator[Finding]:
        data = self._view.content(file)
        with bounded(len(data)):
            document = _parse_with_anchors(file, data)
        uses: dict[str, list[DocReference]] = {}
        for reference in document.references:
            if reference.is_url and unquote(reference.url) in failing:
                uses.setdefault(reference.written, []).append(reference)
        for references in uses.values():
            yield self._build_finding(failing[unquote(references[0].url)], document, references)

    def _build_finding(self, link: AnchorLink, document: Document, references: list[DocReference]) -> Finding:
        former = None
        doubt = self._judge.find_lasting_doubt(link, document)
        if not doubt:
            history = self._histories.setdefault(link.target, PageHistory(self._view, link.target))
            former = history.find_former_heading(link.fragment, link.audience)
            doubt = None if former else self._judge.find_doubt_if_never_worked(link)
        repair = None if doubt else self._build_repair(link, former, references)
        message = f"{link.target} {'no longer has the' if former else 'has no'} heading #{link.fragment}"
        if doubt:
            message += f", but {doubt}"
        if repair:
            message += f"; the link means {repair.text}"
        return Finding(
            cls=DEAD_ANCHOR,
            file=link.file,
            line=references[0].line,
            subject=references[0].written,
            message=printable(message),
            repair=repair,
            report=bool(doubt),
        )

    def _build_repair(
        self, link: AnchorLink, former: FormerHeading | None, references: list[DocReference]
    ) -> EditRepair | None:
        outline = self._judge.outline(link.target)
        titles = outline.titles if outline else []
        title = former.title_now if former else None
        if title is None:
            title = find_respelt(link.fragment, titles, allow_slip=not former)
        address = references[0].written.partition("#")[0]
        if title is not None and titles.count(title) == 1:
            anchor = link.audience.anchor_of(titles, titles.index(title))
            return self._edit_to(link, f"{address}#{anchor}", references)
        moved_to = self._histories[link.target].find_new_home(link, former, self._headings) if former else None
        if moved_to and _PLAIN_PATH.fullmatch(moved_to) and (not address or address.lower().endswith(MARKDOWN)):
            path = relpath(f"/{moved_to}", f"/{dirname(link.file)}")
            return self._edit_to(link, f"{path}#{references[0].written.partition('#')[2]}", references)
        return None

    def _edit_to(self, link: AnchorLink, url: str, references: list[DocReference]) -> EditRepair | None:
        """Return the repair that writes `url` in each use of the link, if it works for the same readers."""
        repaired = self._judge.follow(link.file, unquote(url))
        if not repaired or repaired.audience != link.audience or not self._judge.works(repaired):
            return None
        edits = tuple(Edit(reference.start, reference.end, os.fsencode(url)) for reference in references)
        return EditRepair(path=repaired.target, text=url, edits=edits, prose=True)
