"""From a commit's documents to findings: judge every reference, then ask history about the dead."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from fleet.files import printable
from lenses.dead_path import DEAD, DOUBTFUL, documents
from lenses.dead_path.judge import Judge
from lenses.dead_path.meaning import Meanings
from lenses.dead_path.reference import Document, Reference
from lenses.dead_path.repair import Suspect, repair
from lenses.dead_path.skipping import check_count, skips
from lenses.dead_path.verdict import State, Verdict
from lenses.model import EditRepair, Finding, Skip
from lenses.readers.blobs import Unreadable
from lenses.readers.limits import PastLimit, bounded
from lenses.view import CommitView, UnreadableFile

MAX_UNROUTED = 10

_MAY_BE_DEAD = (State.DEAD, State.DEAD_IF_KNOWN)
_Case = tuple[Suspect, Verdict]


def find(view: CommitView) -> Iterator[Finding | Skip]:
    judge = Judge(view)
    cases: list[_Case] = []
    read = documents.read(view, judge.works)
    for file, document in read.items():
        if isinstance(document, Document):
            with suppress(UnreadableFile):
                judge.note_includes(file, document)
    for file, document in read.items():
        if isinstance(document, Unreadable):
            yield from skips(file, document.reason)
            continue
        try:
            with bounded():
                own = list(_cases(judge, file, document))
            check_count(len(own))
            cases += own
        except (UnreadableFile, PastLimit) as error:
            yield from skips(file, str(error))
    yield from _doubts(cases)
    yield from _deaths(view, [case for case in cases if case[1].state in _MAY_BE_DEAD])


def _cases(judge: Judge, file: str, document: Document) -> Iterator[_Case]:
    by_subject: dict[str, list[Reference]] = {}
    for reference in document.references:
        by_subject.setdefault(reference.written, []).append(reference)
    for places in by_subject.values():
        by_syntax = {place.syntax: place for place in sorted(places, key=lambda place: place.shown)}
        verdicts = {syntax: judge.verdict(file, document, place) for syntax, place in by_syntax.items()}
        verdict = max(verdicts.values(), key=lambda verdict: verdict.state.value)
        if verdict.form and not verdict.quiet:
            alike = [place for place in places if _share_a_repair(verdicts[place.syntax], verdict)]
            yield Suspect(file, alike, verdict.site, verdict.form), verdict


def _share_a_repair(one: Verdict, other: Verdict) -> bool:
    return one == other or (one.form == other.form and one.state in _MAY_BE_DEAD)


def _doubts(cases: list[_Case]) -> Iterator[Finding | Skip]:
    """Many links that fit no route say more about our idea of the site than about the links."""
    unrouted = Counter(verdict.site for _, verdict in cases if verdict.state is State.UNROUTED)
    for site, count in unrouted.items():
        if site and count > MAX_UNROUTED:
            yield Skip(DOUBTFUL, f"{count} links fit no known route, so this site's routes are not judged", site.marker)
    for suspect, verdict in cases:
        few = verdict.state is State.UNROUTED and unrouted[verdict.site] <= MAX_UNROUTED
        if few or verdict.state is State.DOUBTFUL:
            yield _doubt(suspect, verdict)


def _deaths(view: CommitView, cases: list[_Case]) -> Iterator[Finding | Skip]:
    meanings = Meanings(view, [suspect.wanted for suspect, _ in cases])
    for file, own in groupby(cases, lambda case: case[0].file):
        try:
            with bounded():
                found = [_death(view, meanings, *case) for case in own]
            yield from found
        except PastLimit as error:
            yield from skips(file, str(error))


def _death(view: CommitView, meanings: Meanings, suspect: Suspect, verdict: Verdict) -> Finding:
    wanted = suspect.wanted
    answer = wanted.target if view.has(wanted.target) else meanings.answer(wanted)
    edit = repair(suspect, answer) if answer else None
    # In a site, a path that was deleted may be one that the build now makes.
    gone = meanings.once_tracked(wanted) and not (suspect.site and suspect.site.adds_pages)
    if verdict.state is State.DEAD_IF_KNOWN and not (gone or (edit and meanings.is_evident(wanted))):
        return _doubt(suspect, verdict)
    if edit and suspect.form.shows_extension:
        return _finding(DEAD, suspect, f"the site serves no page there; the link means {edit.path}", edit)
    if edit:
        return _finding(DEAD, suspect, f"{wanted.target} does not exist; the link means {edit.path}", edit)
    tense = "no longer exists" if meanings.once_tracked(wanted) else "does not exist"
    return _finding(DEAD, suspect, f"{wanted.target} {tense}")


def _doubt(suspect: Suspect, verdict: Verdict) -> Finding:
    return _finding(DOUBTFUL, suspect, f"{suspect.wanted.target} does not exist, but {verdict.why}")


def _finding(cls: str, suspect: Suspect, message: str, edit: EditRepair | None = None) -> Finding:
    first = suspect.places[0]
    return Finding(
        cls=cls, file=suspect.file, line=first.line, subject=first.written, message=printable(message), repair=edit
    )
