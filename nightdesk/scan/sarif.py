"""A scan's results as SARIF 2.1.0, with one run for each project."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from fleet.files import printable
from lenses.model import Finding
from nightdesk.scan.records import FindingAction, to_records
from nightdesk.scan.run import ProjectScan

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "SRCROOT"

_Json = dict[str, object]


def to_sarif(scans: list[ProjectScan]) -> _Json:
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [_run(scan) for scan in scans]}


def _run(scan: ProjectScan) -> _Json:
    classes = {finding.cls for finding in (*scan.findings.filed, *scan.findings.reported)}
    rules = [{"id": cls} for cls in sorted(classes)]
    run: _Json = {
        "tool": {"driver": {"name": "nightdesk", "version": version("nightdesk"), "rules": rules}},
        "automationDetails": {"id": f"nightdesk/{scan.project.name}/"},
        "invocations": [_invocation(scan)],
        "properties": {"project": scan.project.name, "commit": scan.commit},
    }
    if scan.project.path:
        run["originalUriBaseIds"] = {_ROOT: {"uri": Path(scan.project.path).as_uri().rstrip("/") + "/"}}
    if scan.commit:  # For a project that could not be opened, an empty list would say that it is clean.
        to_file = [_result(finding, "file") for finding in scan.findings.filed]
        reported = [_result(finding, "report") for finding in scan.findings.reported]
        run["results"] = to_file + reported
    return run


def _invocation(scan: ProjectScan) -> _Json:
    """Return SARIF's account of how the scan went: what was skipped, ignored and held back."""
    skip_level = "warning" if scan.commit else "error"
    skips = []
    for skip in scan.skips:
        notification = _notification("skipped", skip_level, f"{skip.cls} skipped: {skip.reason}")
        if skip.file:
            notification["locations"] = [_location(skip.file)]
        skips.append(notification)
    records = to_records([scan])
    ignored = [_notification("ignored", "note", f"ignored {rule.describe()}") for rule in records.ignored]
    held_back = [_notification("held-back", "warning", record.reason) for record in records.held_back]
    return {
        "executionSuccessful": scan.commit is not None,
        "toolExecutionNotifications": skips,
        "toolConfigurationNotifications": ignored + held_back,
    }


def _notification(kind: str, level: str, text: str) -> _Json:
    return {"level": level, "message": _message(text), "properties": {"kind": kind}}


def _result(finding: Finding, action: FindingAction) -> _Json:
    properties: _Json = {"action": action, "subject": printable(finding.subject)}
    if finding.repair:
        properties["repair"] = {"path": printable(finding.repair.path), "text": printable(finding.repair.text)}
    identity = os.fsencode("\0".join(finding.identity))
    return {
        "ruleId": finding.cls,
        "level": "warning" if action == "file" else "note",
        "message": _message(finding.message),
        "locations": [_location(finding.file, finding.line)],
        "partialFingerprints": {"identity/v1": hashlib.sha256(identity).hexdigest()},
        "properties": properties,
    }


def _location(file: str, line: int = 0) -> _Json:
    """Return a SARIF location. Line 0 stands for the whole file."""
    location: _Json = {"artifactLocation": {"uri": quote(os.fsencode(file)), "uriBaseId": _ROOT}}
    if line:
        location["region"] = {"startLine": line}
    return {"physicalLocation": location}


def _message(text: str) -> _Json:
    """Return a SARIF message. It is escaped, since there braces make a placeholder and `[text](target)` a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
