"""Finds the dead links in a commit's documents: judges every reference, then asks history about those that fail."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from posixpath import dirname
from typing import NamedTuple

from fleet.errors import BadInput
from fleet.files import printable
from lenses.dead_path import documents, html_pages, own_urls
from lenses.dead_path.classes import DEAD, DOUBTFUL
from lenses.dead_path.copies import Copies
from lenses.dead_path.extensions import MARKDOWN
from lenses.dead_path.intended import IntendedPaths
from lenses.dead_path.judge import LinkJudge
from lenses.dead_path.planned import is_planned
from lenses.dead_path.reference import DocReference, Document
from lenses.dead_path.repair import BrokenLink, build_link_repair
from lenses.dead_path.skipping import check_absent_count, skip_file
from lenses.dead_path.verdict import LinkState, LinkVerdict
from lenses.model import EditRepair, Finding, Skip
from lenses.readers.blobs import Unreadable
from lenses.readers.limits import PastLimit, bounded
from lenses.view import CommitView, UnreadableFile

MAX_UNROUTED = 10
MAX_UNKNOWN_PAGES = 2


class _JudgedLink(NamedTuple):
    link: BrokenLink
    verdict: LinkVerdict


def find(view: CommitView) -> Iterator[Finding | Skip]:
    judge = LinkJudge(view)
    parsed, file_urls = documents.parse_suspect_documents(view, judge.works)
    for file, document in parsed.items():
        if isinstance(document, Document):
            with suppress(UnreadableFile):
                judge.record_includes(file, document)
    failing: list[_JudgedLink] = []
    for file, document in parsed.items():
        if isinstance(document, Unreadable):
            yield from skip_file(file, document.reason)
            continue
        try:
            with bounded():
                failing_here = list(_find_failing_links(judge, file, document))
            check_absent_count(len(failing_here))
            failing += failing_here
        except (UnreadableFile, PastLimit) as error:
            yield from skip_file(file, str(error))
    yield from _report_doubtful(failing)
    possibly_dead = [judged for judged in failing if judged.verdict.may_be_dead]
    dead_urls = own_urls.find_dead_urls(view, file_urls)
    missing_paths = [judged.link.missing for judged in possibly_dead] + [url.missing for url in dead_urls]
    intended_paths = IntendedPaths(view, missing_paths)
    yield from _report_possibly_dead(view, intended_paths, possibly_dead)
    yield from own_urls.report(dead_urls, intended_paths, partial(_is_generated_or_copied, view, judge.copies))


def _is_generated_or_copied(view: CommitView, copies: Copies, file: str, url: str) -> bool:
    """Whether `file` may have its `url` from another file. One that cannot be parsed may."""
    try:
        with bounded():
            document = documents.parser_for(file)(view.content(file))
            return (
                document.generated
                or view.patterns.marked(file, "linguist-generated")
                or bool(copies.find_source(file, url))
            )
    except (BadInput, UnreadableFile):
        return True


def _find_failing_links(judge: LinkJudge, file: str, document: Document) -> Iterator[_JudgedLink]:
    """Yield each destination that fails once, with its worst verdict, however often the document writes it."""
    by_text: dict[str, list[DocReference]] = {}
    for reference in document.references:
        by_text.setdefault(reference.written, []).append(reference)
    for references in by_text.values():
        # One reference stands for each syntax, and one that is shown is preferred.
        shown_last = sorted(references, key=lambda reference: reference.shown)
        by_syntax = {reference.syntax: reference for reference in shown_last}
        verdicts = {syntax: judge.verdict(file, document, reference) for syntax, reference in by_syntax.items()}
        worst = max(verdicts.values(), key=lambda verdict: verdict.state.value)
        if worst.form and not worst.is_fine:
            alike = [reference for reference in references if _share_a_repair(verdicts[reference.syntax], worst)]
            yield _JudgedLink(BrokenLink(file, alike, worst.site, worst.form), worst)


def _share_a_repair(verdict: LinkVerdict, worst: LinkVerdict) -> bool:
    return verdict == worst or (verdict.form == worst.form and verdict.may_be_dead)


def _report_doubtful(failing: list[_JudgedLink]) -> Iterator[Finding | Skip]:
    """Yield a finding for each link that is doubtful or fits no route.

    A site with many links that fit no route gets one skip instead: they say more about our idea of it than about them.
    """
    unrouted_counts = Counter(verdict.site for _, verdict in failing if verdict.state is LinkState.UNROUTED)
    for site, count in unrouted_counts.items():
        if site and count > MAX_UNROUTED:
            yield Skip(DOUBTFUL, f"{count} links fit no known route, so this site's routes are not judged", site.marker)
    for link, verdict in failing:
        is_one_of_few = verdict.state is LinkState.UNROUTED and unrouted_counts[verdict.site] <= MAX_UNROUTED
        if is_one_of_few or verdict.state is LinkState.DOUBTFUL:
            yield _doubtful_finding(link, verdict)


def _report_possibly_dead(
    view: CommitView, intended_paths: IntendedPaths, failing: list[_JudgedLink]
) -> Iterator[Finding | Skip]:
    """Yield a finding for each of these links, which must be grouped by file."""
    for file, failing_here in groupby(failing, lambda judged: judged.link.file):
        try:
            with bounded():
                links = _doubt_if_read_elsewhere(view, intended_paths, list(failing_here))
                findings = [_decide_by_history(view, intended_paths, judged) for judged in links]
            yield from filter(None, findings)
        except PastLimit as error:
            yield from skip_file(file, str(error))


def _doubt_if_read_elsewhere(
    view: CommitView, intended_paths: IntendedPaths, failing: list[_JudgedLink]
) -> list[_JudgedLink]:
    """Soften the verdicts of a site page's links to pages that nothing explains, if there are several such pages.

    One is a slip. Several, with a folder that is not there either, show a page written for another repository's site.
    """
    pages = [judged.link.missing for judged in failing if judged.link.missing.path.endswith(MARKDOWN)]
    if len(pages) <= MAX_UNKNOWN_PAGES or not failing[0].link.site:
        return failing
    unknown = {page.target for page in pages if not intended_paths.was_tracked(page) and not intended_paths.find(page)}
    if len(unknown) <= MAX_UNKNOWN_PAGES or all(dirname(page) in view.folders for page in unknown):
        return failing
    doubt = f"this file names {len(unknown)} pages that never existed, so it may be read somewhere else"
    return [
        _JudgedLink(link, verdict._replace(state=LinkState.DEAD_IF_KNOWN, doubt=doubt))
        if link.missing.target in unknown
        else _JudgedLink(link, verdict)
        for link, verdict in failing
    ]


def _decide_by_history(view: CommitView, intended_paths: IntendedPaths, judged: _JudgedLink) -> Finding | None:
    """Return the finding for a link that may be dead: dead or only doubtful, with a repair if it has one.

    An HTML page gets no doubtful findings, since most of its absent files come from a server or a build.
    """
    link, verdict = judged
    missing = link.missing
    # The target exists when the link's only fault is a missing extension.
    intended = missing.target if view.has(missing.target) else intended_paths.find(missing)
    edit = build_link_repair(link, intended) if intended else None
    was_tracked = intended_paths.was_tracked(missing)
    if html_pages.is_html(link.file):
        is_evident = edit is not None and intended_paths.has_strong_evidence(missing)
        if not html_pages.is_surely_dead(
            missing.target, intended, was_tracked=was_tracked, has_strong_evidence=is_evident
        ):
            return None
    elif verdict.state is LinkState.DEAD_IF_KNOWN:
        # In a site, a path that was deleted may be one that the build now makes.
        build_may_make_it = link.site is not None and link.site.adds_pages
        is_gone = was_tracked and not build_may_make_it
        is_known = is_gone or (edit is not None and intended_paths.has_strong_evidence(missing))
        if not is_known:
            return _doubtful_finding(link, verdict)
    if edit and link.form.must_show_extension:
        return _build_finding(DEAD, link, f"the site serves no page there; the link means {edit.path}", edit)
    if edit:
        return _build_finding(DEAD, link, f"{missing.target} does not exist; the link means {edit.path}", edit)
    if not was_tracked and is_planned(view.text(link.file), link.references[0].line):
        return _doubtful_finding(link, verdict._replace(doubt="the page says that it is only planned"))
    absence = "no longer exists" if was_tracked else "does not exist"
    return _build_finding(DEAD, link, f"{missing.target} {absence}")


def _doubtful_finding(link: BrokenLink, verdict: LinkVerdict) -> Finding:
    return _build_finding(DOUBTFUL, link, f"{link.missing.target} does not exist, but {verdict.doubt}")


def _build_finding(cls: str, link: BrokenLink, message: str, edit: EditRepair | None = None) -> Finding:
    first = link.references[0]
    return Finding(
        cls=cls, file=link.file, line=first.line, subject=first.written, message=printable(message), repair=edit
    )
