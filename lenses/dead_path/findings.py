"""From a commit's documents to findings: judge every reference, then ask history about the dead."""

from collections import Counter
from collections.abc import Iterator

from fleet.files import printable
from lenses.dead_path import CLASSES, DEAD, DOUBTFUL, markdown
from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.judge import Judge, State, Verdict
from lenses.dead_path.reference import Document, Reference
from lenses.dead_path.repair import Repairs, Suspect
from lenses.model import EditRepair, Finding, Skip
from lenses.view import Unreadable, UnreadableFile, View

MAX_UNROUTED = 10

_Case = tuple[Suspect, Verdict]


def find(view: View) -> Iterator[Finding | Skip]:
    files = [
        path
        for path, file in view.files.items()
        if path.lower().endswith(markdown.SUFFIXES) and file.regular and not is_exempt(path)
    ]
    judge = Judge(view)
    cases: list[_Case] = []
    for file, document in view.parsed(files, markdown.parse, Document).items():
        if isinstance(document, Unreadable):
            yield from _skips(file, document.reason)
        elif document.unreadable:
            yield from _skips(file, document.unreadable)
        else:
            try:
                cases += list(_cases(judge, file, document))
            except UnreadableFile as error:
                yield from _skips(file, str(error))
    yield from _doubts(cases)
    yield from _deaths(view, [case for case in cases if case[1].state in (State.DEAD, State.DEAD_IF_KNOWN)])


def _skips(file: str, reason: str) -> list[Skip]:
    return [Skip(cls, reason, file) for cls in CLASSES]


def _cases(judge: Judge, file: str, document: Document) -> Iterator[_Case]:
    by_subject: dict[str, list[Reference]] = {}
    for reference in document.references:
        by_subject.setdefault(reference.written, []).append(reference)
    for places in by_subject.values():
        verdict = judge.verdict(file, document, max(places, key=lambda place: place.shown))
        if verdict.state not in (State.REACHED, State.EXCUSED):
            yield Suspect(file, places, verdict.site), verdict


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


def _deaths(view: View, cases: list[_Case]) -> Iterator[Finding | Skip]:
    repairs = Repairs(view, [suspect for suspect, _ in cases])
    for suspect, verdict in cases:
        try:
            repair = repairs.repair(suspect)
        except UnreadableFile:
            repair = None
        # In a site, a path that was deleted may be one that the build now makes.
        known = repair or (repairs.once_tracked(suspect) and not (suspect.site and suspect.site.adds_pages))
        if verdict.state is State.DEAD_IF_KNOWN and not known:
            yield _doubt(suspect, verdict)
        elif repair:
            yield _finding(DEAD, suspect, f"{suspect.target} does not exist; the link means {repair.path}", repair)
        else:
            tense = "no longer exists" if repairs.once_tracked(suspect) else "does not exist"
            yield _finding(DEAD, suspect, f"{suspect.target} {tense}")


def _doubt(suspect: Suspect, verdict: Verdict) -> Finding:
    return _finding(DOUBTFUL, suspect, f"{suspect.target} does not exist, but {verdict.why}")


def _finding(cls: str, suspect: Suspect, message: str, repair: EditRepair | None = None) -> Finding:
    first = suspect.places[0]
    return Finding(
        cls=cls, file=suspect.file, line=first.line, subject=first.written, message=printable(message), repair=repair
    )
