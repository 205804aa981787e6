"""Reading findings from SARIF 2.1.0, the JSON format that many linters print. Only the parts used are declared."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Struct, field

from lenses.model import Finding, Skip
from lenses.readers.limits import expanded

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,6})\}")
_FILE_SCHEME = re.compile(r"^file:(//(localhost)?)?(?=/)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


class _SarifObject(Struct, rename="camel"):
    """The base of the classes below, which mirror SARIF's objects and their camelCase keys."""


class _SarifMessage(_SarifObject):
    text: str | None = None
    id: str = ""
    arguments: list[str] = []


class _ArtifactLocation(_SarifObject):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int = -1


class _Region(_SarifObject):
    start_line: int = 0


class _PhysicalLocation(_SarifObject):
    artifact_location: _ArtifactLocation = field(default_factory=_ArtifactLocation)
    region: _Region = field(default_factory=_Region)


class _SarifLocation(_SarifObject):
    physical_location: _PhysicalLocation | None = None


class _Suppression(_SarifObject):
    status: str = "accepted"


class _SarifRule(_SarifObject):
    id: str = ""
    message_strings: dict[str, _SarifMessage] = {}


class _SarifNotification(_SarifObject):
    message: _SarifMessage
    level: str = "warning"
    locations: list[_SarifLocation] = []


class _SarifResult(_SarifNotification):
    rule_id: str = ""
    rule_index: int = -1
    rule: _SarifRule = field(default_factory=_SarifRule)
    kind: str = "fail"
    baseline_state: str = "new"
    suppressions: list[_Suppression] | None = None

    @property
    def is_present(self) -> bool:
        """Whether it reports a problem that is there now: not suppressed, passed, or fixed since the baseline."""
        if self.suppressions and all(suppression.status == "accepted" for suppression in self.suppressions):
            return False
        return self.kind not in ("pass", "notApplicable") and self.baseline_state != "absent"


class _Invocation(_SarifObject):
    execution_successful: bool = True
    tool_execution_notifications: list[_SarifNotification] = []
    tool_configuration_notifications: list[_SarifNotification] = []


class _Driver(_SarifObject):
    name: str = "the program"
    rules: list[_SarifRule] = []
    global_message_strings: dict[str, _SarifMessage] = {}


class _SarifTool(_SarifObject):
    driver: _Driver


class _Artifact(_SarifObject):
    location: _ArtifactLocation = field(default_factory=_ArtifactLocation)


class SarifRun(_SarifObject):
    """One run of one tool."""

    tool: _SarifTool
    results: list[_SarifResult] | None = None
    invocations: list[_Invocation] = []
    artifacts: list[_Artifact] = []
    original_uri_base_ids: dict[str, _ArtifactLocation] = {}


def read_run(run: SarifRun, cls: str) -> list[Finding | Skip]:
    """Return a run's findings and skips. Paths stay as the tool gave them: absolute, or relative to the checkout."""
    skips = list(_skips(run, cls))
    succeeded = all(invocation.execution_successful for invocation in run.invocations)
    if run.results is None or not succeeded:
        cause = f": {skips[0].reason}" if skips else ""
        return [Skip(cls, f"{run.tool.driver.name} says that its run failed{cause}")]
    findings = [_to_finding(run, result, cls) for result in run.results if result.is_present]
    return [*findings, *skips]


def _skips(run: SarifRun, cls: str) -> Iterator[Skip]:
    """Yield a Skip for each notification that means results are missing.

    Any error does. So does a warning about one file, such as that it did not parse.
    """
    for invocation in run.invocations:
        for note in (*invocation.tool_execution_notifications, *invocation.tool_configuration_notifications):
            file, _ = _file_and_line(run, note.locations)
            if note.level == "error" or (note.level == "warning" and file):
                yield Skip(cls, _message_text(run, note.message, _SarifRule()), file)


def _to_finding(run: SarifRun, result: _SarifResult, cls: str) -> Finding:
    rules = run.tool.driver.rules
    rule_id = result.rule_id or result.rule.id
    if 0 <= result.rule_index < len(rules):
        rule = rules[result.rule_index]
    else:
        rule = next((rule for rule in rules if rule.id == rule_id), result.rule)
    parts = (rule_id or rule.id, _message_text(run, result.message, rule))
    text = ": ".join(part for part in parts if part)
    file, line = _file_and_line(run, result.locations)
    return Finding(cls=cls, file=file or ".", line=line, subject=text, message=text, report=result.kind != "fail")


def _message_text(run: SarifRun, message: _SarifMessage, rule: _SarifRule) -> str:
    """Return a message's text, looked up by its id if need be, with its `{0}` placeholders filled in."""
    template = rule.message_strings.get(message.id) or run.tool.driver.global_message_strings.get(message.id)
    template_text = template.text if template else None
    text = message.text or template_text or message.id
    if not message.arguments:
        return text  # Few tools double their braces as they should, so this is taken as it is.

    def fill(placeholder: re.Match[str]) -> str:
        if placeholder[1] is None:
            return placeholder[0][0]  # A doubled brace stands for one.
        index = int(placeholder[1])
        return message.arguments[index] if index < len(message.arguments) else placeholder[0]

    return expanded(_PLACEHOLDER, fill, text)


def _file_and_line(run: SarifRun, locations: list[_SarifLocation]) -> tuple[str | None, int]:
    """Return the file and line of the first location that lies in a file, or `(None, 0)`."""
    in_files = (location.physical_location for location in locations if location.physical_location)
    physical = next(in_files, _PhysicalLocation())
    artifact = physical.artifact_location
    if artifact.uri is None and 0 <= artifact.index < len(run.artifacts):
        artifact = run.artifacts[artifact.index].location
    file = _resolve_path(run, artifact) if artifact.uri else None
    return file, physical.region.start_line


def _resolve_path(run: SarifRun, artifact: _ArtifactLocation) -> str:
    """Join an artifact's URI to its chain of base URIs. A base that the run does not define is the checkout."""
    unused_bases = dict(run.original_uri_base_ids)  # Each is used once, so that a loop ends.
    path = _uri_to_path(artifact.uri)
    while artifact.uri_base_id in unused_bases:
        artifact = unused_bases.pop(artifact.uri_base_id)
        path = posixpath.join(_uri_to_path(artifact.uri), path)
    return path


def _uri_to_path(uri: str | None) -> str:
    """Decode a URI. A remote one becomes an absolute path, which is then refused as outside the checkout."""
    path = _FILE_SCHEME.sub("", uri or "")
    if _SCHEME.match(path):
        path = _SCHEME.sub("//", path, count=1)
    return unquote(path, errors="surrogateescape")
