"""From a scan to the queue: close what is gone, file what is new, and report the rest."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial
from itertools import islice

from drain.base import Base
from drain.shift import Shift
from fleet.files import printable
from gate import trace
from gate.door import Batch
from gate.entry import Entry, Spot
from gate.events import NightClosed, Scanned, Sighting, Skipped
from gate.roles import DESK, Actor
from gate.verbs import closing, filing
from lenses import contract as lens_contract
from lenses.model import Finding, Scan

_NIGHTS_REMEMBERED = 60
_MOST_FACTS = 200


def last_scans(shift: Shift) -> dict[str, Scanned]:
    """Each project's last scan before this night, which is what "new" and "changed" are measured from."""
    wanted, found, earlier = {project.name for project in shift.settings.projects}, {}, False
    for event in trace.backwards(trace.paths(shift.home.traces)[-_NIGHTS_REMEMBERED:]):
        earlier = earlier or (isinstance(event, NightClosed) and event.night != shift.night)
        if earlier and isinstance(event, Scanned) and event.project in wanted:
            wanted.remove(event.project)
            found[event.project] = event
            if not wanted:
                break
    return found


def take_in(shift: Shift, batch: Batch, base: Base, scan: Scan, last: Scanned | None) -> None:
    name, allow = base.project.name, shift.settings.allowed(base.project)
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in scan.findings:
        groups[finding.cls, printable(finding.file)].append(finding)
    unknown = {(skip.cls, skip.file and printable(skip.file)) for skip in scan.skips}
    for entry in list(batch.listing().entries.values()):
        if entry.project == name and _is_gone(entry, groups, unknown):
            closing.gone(batch, entry.id, base.commit)
    for (cls, file), findings in groups.items():
        if cls in allow:
            batch.actor = Actor("lens", cls)
            filing.file(batch, _lead(base, cls, file, findings), allow)
    batch.actor = DESK
    reported = [finding for finding in scan.findings if finding.cls not in allow]
    changed = not last or last.commit != base.commit
    batch.emit(Scanned(project=name, commit=base.commit, changed=changed, reported=_sightings(reported, last)))
    for skip in scan.skips:
        batch.emit(
            Skipped(project=name, cls=skip.cls, reason=printable(skip.reason), file=skip.file and printable(skip.file))
        )


def _is_gone(
    entry: Entry, groups: dict[tuple[str, str], list[Finding]], unknown: Collection[tuple[str, str | None]]
) -> bool:
    """A review is left to reconciling, and a skipped lens closes nothing."""
    if not (entry.key and entry.file) or entry.review or any((entry.cls, f) in unknown for f in (None, entry.file)):
        return False
    seen = {printable(finding.subject) for finding in groups.get((entry.cls, entry.file), ())}
    return not any(spot.subject in seen for spot in entry.findings)


def _lead(base: Base, cls: str, file: str, findings: list[Finding]) -> filing.Lead:
    spots = {}
    for finding in findings:
        subject, repair = printable(finding.subject), printable(finding.repair.text) if finding.repair else None
        spots[subject, finding.line] = Spot(subject=subject, line=finding.line, repair=repair)
    describe = partial(_describe, base.commit, findings)
    return filing.Lead(base.project.name, cls, file, [file], list(spots.values()), describe)


def _describe(commit: str, findings: list[Finding], spots: list[Spot]) -> tuple[str, str]:
    subjects = {spot.subject for spot in spots}
    kept = [finding for finding in findings if printable(finding.subject) in subjects]
    lines = [f"Seen at {commit}, in {kept[0].file}:", ""]
    for finding in islice(kept, _MOST_FACTS):
        mend = f" The repair writes {finding.repair.text}" if finding.repair else ""
        lines.append(" ".join(f"- line {finding.line}: {finding.message.rstrip('.')}.{mend}".split()))
    if len(kept) > _MOST_FACTS:
        lines.append(f"- and {len(kept) - _MOST_FACTS} more")
    return printable(lens_contract.title(kept[0].cls, kept[0].file, kept)), printable("\n".join(lines))


def _sightings(findings: list[Finding], last: Scanned | None) -> list[Sighting]:
    known = {(old.cls, old.file, old.subject) for old in last.reported} if last else set()
    sightings = []
    for finding in findings:
        file, subject, message = map(printable, (finding.file, finding.subject, finding.message))
        new = (finding.cls, file, subject) not in known
        sightings.append(
            Sighting(cls=finding.cls, file=file, line=finding.line, subject=subject, message=message, new=new)
        )
    return sightings
