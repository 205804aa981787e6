"""Looking up the findings that `add --finding CLASS[:FILE]` names, on a project's base as it is now."""

import posixpath
import re

from drain.filing.descriptions import finding_group, group_by_class_and_file
from drain.filing.hook_repairs import hook_repairs_in
from drain.workspace.base import Base
from fleet.config.settings import Project, Settings
from fleet.errors import BadInput, DeskError
from fleet.files import printable
from fleet.home import Home
from fleet.secrets.mask import mask_of
from gate.model.roles import Actor, Refused
from gate.verbs.filing import FindingGroup
from lenses import policy
from lenses.model import Finding, Scan
from lenses.scan import scan
from lenses.stale_gate.classes import STALE_GATE

_MOST_LISTED = 20
_LINE_NUMBER = re.compile(r":\d+\Z")  # The report writes a place as FILE:LINE.


def look_up(home: Home, settings: Settings, project: Project, actor: Actor, name: str) -> list[FindingGroup]:
    """Return the findings that CLASS or CLASS:FILE names, a group for each file. Raises if there is none."""
    cls, _, file = name.strip().partition(":")
    base = Base.sync(home, settings, project)
    result = scan(base.target(), [cls], home.cache)
    triage = policy.sort_findings(result.findings, settings, project)
    findings = _in_file([*triage.filed, *triage.reported], file)
    if not findings:
        _explain_if_unseen(result, triage, name, file)
        raise BadInput(f"{project.name} has no finding {name!r} on {base.branch}; {_list_reported(home, base)}")
    if cls == STALE_GATE:
        findings = _repairable_hooks(findings, actor)
    reported = group_by_class_and_file(triage.reported)
    groups = []
    for (_, path), in_file in group_by_class_and_file(findings).items():
        group = finding_group(base, cls, path, in_file, mask_of(home))
        groups.append(group._replace(has_reported=(cls, path) in reported))
    return groups


def _spellings(file: str) -> list[str]:
    """Return the paths that a typed FILE may mean, the likeliest first."""
    path = posixpath.normpath(printable(file))
    return [path, _LINE_NUMBER.sub("", path)]


def _in_file(findings: list[Finding], file: str) -> list[Finding]:
    """Return the findings in this file, or with no file, all."""
    if not file:
        return findings
    for path in _spellings(file):
        in_file = [finding for finding in findings if printable(finding.file) == path]
        if in_file:
            return in_file
    return []


def _explain_if_unseen(result: Scan, triage: policy.SortedFindings, name: str, file: str) -> None:
    """Raise if the config ignores what was asked for, or its lens could not look there."""
    for rule, hidden in triage.ignored:
        if _in_file(hidden, file):
            raise BadInput(f"the config ignores {name!r} ({rule.reason}); take that rule out of `ignore` first")
    for skip in result.skips:
        if skip.file is None or printable(skip.file) in _spellings(file):
            raise DeskError(printable(f"the {skip.cls} lens skipped {skip.file or 'the project'}: {skip.reason}"))


def _list_reported(home: Home, base: Base) -> str:
    """Return a clause that names what every lens only reports, as `--finding` takes it."""
    findings = scan(base.target(), None, home.cache).findings
    reported = policy.sort_findings(findings, base.settings, base.project).reported
    names = sorted(f"{cls}:{file}" for cls, file in group_by_class_and_file(reported))
    if not names:
        return "nothing is only reported there"
    more = f", and {len(names) - _MOST_LISTED} more (see `nightdesk scan`)" if len(names) > _MOST_LISTED else ""
    return mask_of(home).text(f"only reported are {', '.join(names[:_MOST_LISTED])}{more}")


def _repairable_hooks(findings: list[Finding], actor: Actor) -> list[Finding]:
    """Return the findings that the desk can repair in the owner's clone, where no worker goes and no review follows."""
    if actor.role != "owner":
        raise Refused(f"only the owner may ask for a {STALE_GATE} repair, since it changes their clone")
    repairable = [finding for finding in findings if hook_repairs_in([finding])]
    if not repairable:
        why = printable(findings[0].message)
        raise Refused(f"the desk has no repair for this, and no worker can reach your clone's hooks: {why}")
    return repairable
