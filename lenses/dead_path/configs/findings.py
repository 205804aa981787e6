"""From a commit's config files to findings: keep what is absent, then ask history about that alone."""

from collections.abc import Iterator
from itertools import groupby

from fleet.files import printable
from lenses.dead_path import DEAD, DOUBTFUL
from lenses.dead_path.configs import symlinks
from lenses.dead_path.configs.evidence import Evidence, Verdict
from lenses.dead_path.configs.formats import Format, format_of
from lenses.dead_path.configs.mention import Mentions, Proof
from lenses.dead_path.configs.place import Place
from lenses.dead_path.configs.repair import repair
from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.reference import within
from lenses.dead_path.skipping import check_count, skips
from lenses.model import Finding, Skip
from lenses.readers.blobs import Unreadable
from lenses.readers.limits import PastLimit, bounded
from lenses.view import CommitView, UnreadableFile

MAX_DOUBTS = 3


def find(view: CommitView) -> Iterator[Finding | Skip]:
    named: dict[str, list[Place]] = {}
    absent: list[Place] = []
    for file, each, mentions in _read(view):
        try:
            if isinstance(mentions, Unreadable):
                raise UnreadableFile(mentions.reason)
            named[file] = [Place(file, each, mention) for mention in mentions.found]
            with bounded():
                own = [place for place in named[file] if place.is_absent(view)]
            check_count(len(own))
            absent += own
        except (UnreadableFile, PastLimit) as error:
            yield from skips(file, str(error))
    if absent:
        yield from _judged(view, absent, named)


def _read(view: CommitView) -> Iterator[tuple[str, Format, Mentions | Unreadable]]:
    yield from symlinks.dangling(view)
    by_format: dict[Format, list[str]] = {}
    for path, file in view.files.items():
        if (each := format_of(path)) and file.regular and not (each.local and is_exempt(path)):
            by_format.setdefault(each, []).append(path)
    for each, files in by_format.items():
        yield from ((file, each, found) for file, found in view.parsed(files, each.parse, Mentions).items())


def _judged(view: CommitView, absent: list[Place], named: dict[str, list[Place]]) -> Iterator[Finding | Skip]:
    evidence = Evidence(view, absent)
    cases: dict[tuple[str, str], dict[Place, Verdict]] = {}
    for file, places in groupby(absent, lambda place: place.file):
        try:
            with bounded():
                verdicts = {place: _unless_covered(place, evidence.verdict(place), named[file]) for place in places}
        except PastLimit as error:
            yield from skips(file, str(error))
            continue
        for place, verdict in verdicts.items():
            if verdict.dead or verdict.doubtful:
                cases.setdefault((file, place.mention.written), {})[place] = verdict
    findings = [_finding(case) for case in cases.values()]
    doubts = [finding for finding in findings if finding.cls == DOUBTFUL]
    yield from (finding for finding in findings if finding.cls == DEAD)
    yield from doubts[:MAX_DOUBTS]
    if rest := doubts[MAX_DOUBTS:]:
        yield Skip(DOUBTFUL, f"{len(rest)} more doubtful paths in config files are not listed", rest[0].file)


def _unless_covered(place: Place, verdict: Verdict, neighbours: list[Place]) -> Verdict:
    """A list that also has the right path keeps the other just in case, or needs it removed and not repaired."""
    if not verdict.meant or place.mention.vital or place.format.prose:
        return verdict
    listed = [other.target for other in neighbours if not other.mention.vital and other.target != place.start]
    if verdict.meant in listed and not place.mention.suspect:
        return verdict._replace(dead=verdict.tracked or place.mention.proof is Proof.NONE, meant=None)
    if not verdict.tracked and place.mention.kind != "file" and any(within(verdict.meant, path) for path in listed):
        return verdict._replace(dead=place.mention.proof is Proof.NONE, meant=None)
    return verdict


def _finding(case: dict[Place, Verdict]) -> Finding:
    dead = {place: verdict for place, verdict in case.items() if verdict.dead}
    place, verdict = next(iter((dead or case).items()))
    meant = verdict.meant if len({each.meant for each in dead.values()}) == 1 else None
    message = f"{place.target} {'no longer exists' if verdict.tracked else 'does not exist'}"
    if not dead:
        message += ", but a build may make it"
    elif meant:
        message += f"; the path means {meant}"
    return Finding(
        cls=DEAD if dead else DOUBTFUL,
        file=place.file,
        line=place.mention.line,
        subject=place.mention.written,
        message=printable(message),
        repair=repair(list(dead), meant) if meant else None,
    )
