"""A survey as SARIF 2.1.0, with one run for each project."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from fleet.files import printable
from lenses.model import Finding
from nightdesk.scan.survey import ProjectScan, describe, records

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "SRCROOT"

_Json = dict[str, object]


def log(looked: list[ProjectScan]) -> _Json:
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [_run(one) for one in looked]}


def _run(looked: ProjectScan) -> _Json:
    filed, reported = looked.outcome.filed, looked.outcome.reported
    rules = [{"id": cls} for cls in sorted({finding.cls for finding in (*filed, *reported)})]
    run: _Json = {
        "tool": {"driver": {"name": "nightdesk", "version": version("nightdesk"), "rules": rules}},
        "automationDetails": {"id": f"nightdesk/{looked.project.name}/"},
        "invocations": [_invocation(looked)],
        "properties": {"project": looked.project.name, "commit": looked.commit},
    }
    if looked.project.path:
        run["originalUriBaseIds"] = {_ROOT: {"uri": Path(looked.project.path).as_uri().rstrip("/") + "/"}}
    if looked.commit:  # An empty list would say that the project is clean.
        run["results"] = [_result(one, "file") for one in filed] + [_result(one, "report") for one in reported]
    return run


def _invocation(looked: ProjectScan) -> _Json:
    level = "warning" if looked.commit else "error"
    skips = [
        _notification("skipped", level, f"{skip.cls} skipped: {skip.reason}")
        | ({"locations": [_location(skip.file, 0)]} if skip.file else {})
        for skip in looked.skips
    ]
    ignored = [_notification("ignored", "note", f"ignored {describe(rule)}") for rule in records([looked]).ignored]
    floods = [_notification("held-back", "warning", flood.reason) for flood in looked.held_back]
    return {
        "executionSuccessful": looked.commit is not None,
        "toolExecutionNotifications": skips,
        "toolConfigurationNotifications": ignored + floods,
    }


def _notification(kind: str, level: str, text: str) -> _Json:
    return {"level": level, "message": _message(text), "properties": {"kind": kind}}


def _result(finding: Finding, action: str) -> _Json:
    properties: _Json = {"action": action, "subject": printable(finding.subject)}
    if finding.repair:
        properties["repair"] = {"path": printable(finding.repair.path), "text": printable(finding.repair.text)}
    return {
        "ruleId": finding.cls,
        "level": "warning" if action == "file" else "note",
        "message": _message(finding.message),
        "locations": [_location(finding.file, finding.line)],
        "partialFingerprints": {"identity/v1": hashlib.sha256(os.fsencode("\0".join(finding.identity))).hexdigest()},
        "properties": properties,
    }


def _location(file: str, line: int) -> _Json:
    artifact = {"artifactLocation": {"uri": quote(os.fsencode(file)), "uriBaseId": _ROOT}}
    return {"physicalLocation": {**artifact, **({"region": {"startLine": line}} if line else {})}}


def _message(text: str) -> _Json:
    """In SARIF's plain text, braces make a placeholder and `[text](target)` makes a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
