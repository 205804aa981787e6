"""From a scan to the queue: close what is gone, file what is new, and report the rest."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice

from drain.tries import by_hook
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.files import printable
from gate.model.entry import Entry, StoredFinding
from gate.model.events import Ignored, NightClosed, Outage, Scanned, Sighting, Skipped
from gate.model.roles import DESK, Actor
from gate.storage import trace
from gate.storage.batch import Batch
from gate.verbs import closing, filing
from lenses import contract as lens_contract
from lenses import policy
from lenses.model import Finding, Scan

_NIGHTS_REMEMBERED = 60
_MOST_FACTS = 200


def last_scans(context: RunContext) -> dict[str, Scanned]:
    """Each project's last scan before this night, which is what "new" and "changed" are measured from."""
    wanted, found, earlier = {project.name for project in context.settings.projects}, {}, False
    for event in trace.backwards(trace.paths(context.home.traces)[-_NIGHTS_REMEMBERED:]):
        earlier = earlier or (isinstance(event, NightClosed) and event.night != context.night)
        if earlier and isinstance(event, Scanned) and event.project in wanted:
            wanted.remove(event.project)
            found[event.project] = event
            if not wanted:
                break
    return found


def take_in_all(
    context: RunContext, batch: Batch, scans: Iterable[tuple[Base, Scan]], last: Mapping[str, Scanned]
) -> None:
    """`last` is what `last_scans` gave."""
    entries = defaultdict(list)
    for entry in batch.listing().entries.values():
        entries[entry.project].append(entry)
    for base, scan in scans:
        _take_in(context, batch, base, scan, last.get(base.project.name), entries[base.project.name])


def _take_in(
    context: RunContext, batch: Batch, base: Base, scan: Scan, last: Scanned | None, entries: list[Entry]
) -> None:
    name, settings = base.project.name, context.settings
    outcome = policy.sort(scan.findings, settings, base.project)
    _close_what_is_over(batch, entries, base.commit, scan, outcome)
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in outcome.filed:
        groups[finding.cls, printable(finding.file)].append(finding)
    for (cls, file), findings in groups.items():
        batch.actor = Actor("lens", cls)
        filing.file(batch, _lead(base, cls, file, findings), policy.allowed_classes(settings, base.project))
    batch.actor = DESK
    batch.emit(_scanned(base, outcome, last))
    for skip in scan.skips:
        file_skipped = skip.file and printable(skip.file)
        batch.emit(Skipped(project=name, cls=skip.cls, reason=printable(skip.reason), file=file_skipped))
    for cls, count in outcome.floods.items():
        reason = f"{count} {cls} findings are more than max_filed allows ({settings.max_filed}), so none was filed"
        batch.emit(Outage(project=name, reason=reason))


def _close_what_is_over(batch: Batch, entries: list[Entry], commit: str, scan: Scan, outcome: policy.Sorted) -> None:
    """A review is left to reconciling, and a skipped lens closes nothing."""
    unknown = {(skip.cls, skip.file and printable(skip.file)) for skip in scan.skips}
    seen = _identities(scan.findings)
    excused = dict.fromkeys(_identities(f for f in outcome.reported if f.report), "only reported now")
    for rule, hidden in outcome.ignored:
        excused |= dict.fromkeys(_identities(hidden), f"ignored by the config: {rule.reason}")
    for entry in entries:
        if not _is_judged(entry, unknown):
            continue
        left = [key for finding in entry.findings if (key := (entry.cls, entry.file or "", finding.subject)) in seen]
        if not left:
            closing.gone(batch, entry.id, commit)
        elif entry.state == "pending" and all(key in excused for key in left):
            closing.withdrawn(batch, entry.id, f"Its findings are {excused[left[0]]}.")


def _is_judged(entry: Entry, unknown: set[tuple[str, str | None]]) -> bool:
    return bool(entry.key) and not entry.review and not unknown & {(entry.cls, None), (entry.cls, entry.file)}


def _identities(findings: Iterable[Finding]) -> set[tuple[str, str, str]]:
    return {(finding.cls, printable(finding.file), printable(finding.subject)) for finding in findings}


def _lead(base: Base, cls: str, file: str, findings: list[Finding]) -> filing.FindingGroup:
    spots = {}
    for finding in findings:
        subject, repair = printable(finding.subject), printable(finding.repair.text) if finding.repair else None
        spots[subject, finding.line] = StoredFinding(subject=subject, line=finding.line, repair=repair)
    wanted = [(file,) if finding.locks is None else finding.locks for finding in findings]
    locks = list(dict.fromkeys(printable(path) for paths in wanted for path in paths)) if all(wanted) else []
    describe, in_place = partial(_describe, base, findings), partial(_in_place, findings)
    return filing.FindingGroup(base.project.name, cls, file, locks, list(spots.values()), describe, in_place)


def _chosen(findings: list[Finding], spots: list[StoredFinding]) -> list[Finding]:
    subjects = {finding.subject for finding in spots}
    return [finding for finding in findings if printable(finding.subject) in subjects]


def _in_place(findings: list[Finding], spots: list[StoredFinding]) -> filing.InPlace | None:
    if not (repairs := by_hook.repairs_in(_chosen(findings, spots))):
        return None
    why = next((repair.approval for repair in repairs if repair.approval), None)
    what = "; ".join(repair.text for repair in repairs)
    return filing.InPlace(by_hook.seal(repairs), printable(what), why and printable(why))


def _describe(base: Base, findings: list[Finding], spots: list[StoredFinding]) -> tuple[str, str]:
    kept = _chosen(findings, spots)
    lines = [f"Seen at {base.commit}, in {kept[0].file}:", ""]
    for finding in islice(kept, _MOST_FACTS):
        place = f"line {finding.line}: " if finding.line else ""
        mend = f" Repair: {finding.repair.text}" if finding.repair else ""
        lines.append(" ".join(f"- {place}{finding.message.rstrip('.')}.{mend}".split()))
    if len(kept) > _MOST_FACTS:
        lines.append(f"- and {len(kept) - _MOST_FACTS} more")
    return printable(lens_contract.title(kept[0].cls, kept[0].file, kept)), printable("\n".join(lines))


def _scanned(base: Base, outcome: policy.Sorted, last: Scanned | None) -> Scanned:
    known = {(old.cls, old.file, old.subject) for old in last.reported} if last else set()
    event = Scanned(project=base.project.name, commit=base.commit, changed=not last or last.commit != base.commit)
    for finding in outcome.reported:
        file, subject, message = map(printable, (finding.file, finding.subject, finding.message))
        new = (finding.cls, file, subject) not in known
        sighting = Sighting(cls=finding.cls, file=file, line=finding.line, subject=subject, message=message, new=new)
        event.reported.append(sighting)
    for rule, hidden in outcome.ignored:
        event.ignored.append(Ignored(path=rule.path, cls=rule.cls, reason=rule.reason, count=len(hidden)))
    return event
