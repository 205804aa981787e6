"""Reading the parts of a SARIF 2.1.0 run that say what was found, where, and whether the tool got through."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Struct, field

from lenses.model import Finding, Skip
from lenses.readers.limits import expanded

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,6})\}")
_LOCAL = re.compile(r"^file:(//(localhost)?)?(?=/)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


class _Part(Struct, rename="camel"):
    pass


class _Message(_Part):
    text: str | None = None
    id: str = ""
    arguments: list[str] = []


class _Address(_Part):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int = -1


class _Region(_Part):
    start_line: int = 0


class _Physical(_Part):
    artifact_location: _Address = field(default_factory=_Address)
    region: _Region = field(default_factory=_Region)


class _Location(_Part):
    physical_location: _Physical | None = None


class _Suppression(_Part):
    status: str = "accepted"


class _Rule(_Part):
    id: str = ""
    message_strings: dict[str, _Message] = {}


class _Notification(_Part):
    message: _Message
    level: str = "warning"
    locations: list[_Location] = []


class _Result(_Notification):
    rule_id: str = ""
    rule_index: int = -1
    rule: _Rule = field(default_factory=_Rule)
    kind: str = "fail"
    baseline_state: str = "new"
    suppressions: list[_Suppression] | None = None

    @property
    def stands(self) -> bool:
        suppressed = self.suppressions and all(one.status == "accepted" for one in self.suppressions)
        return not suppressed and self.kind not in ("pass", "notApplicable") and self.baseline_state != "absent"


class _Invocation(_Part):
    execution_successful: bool = True
    tool_execution_notifications: list[_Notification] = []
    tool_configuration_notifications: list[_Notification] = []


class _Driver(_Part):
    name: str = "the program"
    rules: list[_Rule] = []
    global_message_strings: dict[str, _Message] = {}


class _Tool(_Part):
    driver: _Driver


class _Artifact(_Part):
    location: _Address = field(default_factory=_Address)


class Run(_Part):
    tool: _Tool
    results: list[_Result] | None = None
    invocations: list[_Invocation] = []
    artifacts: list[_Artifact] = []
    original_uri_base_ids: dict[str, _Address] = {}


def read(run: Run, cls: str) -> list[Finding | Skip]:
    """Paths are as the tool gave them: absolute, or from the checkout."""
    name, skips = run.tool.driver.name, list(_skips(run, cls))
    if run.results is None or not all(invocation.execution_successful for invocation in run.invocations):
        return [Skip(cls, f"{name} says that its run failed" + (f": {skips[0].reason}" if skips else ""))]
    return [*(_finding(run, result, cls) for result in run.results if result.stands), *skips]


def _skips(run: Run, cls: str) -> Iterator[Skip]:
    """An error means that results are missing. So does a warning about one file, such as that it did not parse."""
    for invocation in run.invocations:
        for note in (*invocation.tool_execution_notifications, *invocation.tool_configuration_notifications):
            file, _ = _place(run, note.locations)
            if note.level == "error" or (note.level == "warning" and file):
                yield Skip(cls, _text(run, note.message, _Rule()), file)


def _finding(run: Run, result: _Result, cls: str) -> Finding:
    rules, named = run.tool.driver.rules, result.rule_id or result.rule.id
    if 0 <= result.rule_index < len(rules):
        rule = rules[result.rule_index]
    else:
        rule = next((rule for rule in rules if rule.id == named), result.rule)
    text = ": ".join(filter(None, (named or rule.id, _text(run, result.message, rule))))
    file, line = _place(run, result.locations)
    return Finding(cls=cls, file=file or ".", line=line, subject=text, message=text, report=result.kind != "fail")


def _text(run: Run, message: _Message, rule: _Rule) -> str:
    """Few tools double their braces as they should, so text without arguments is taken as it is."""
    stored = rule.message_strings.get(message.id) or run.tool.driver.global_message_strings.get(message.id)
    text = message.text or (stored and stored.text) or message.id

    def fill(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        return message.arguments[int(match[1])] if int(match[1]) < len(message.arguments) else match[0]

    return expanded(_PLACEHOLDER, fill, text) if message.arguments else text


def _place(run: Run, locations: list[_Location]) -> tuple[str | None, int]:
    physical = next((one.physical_location for one in locations if one.physical_location), _Physical())
    address = physical.artifact_location
    if address.uri is None and 0 <= address.index < len(run.artifacts):
        address = run.artifacts[address.index].location
    return _path(run, address) if address.uri else None, physical.region.start_line


def _path(run: Run, address: _Address) -> str:
    """A base that the run does not define is the checkout. A remote address becomes a path outside it."""
    bases, path = dict(run.original_uri_base_ids), _decoded(address.uri)
    while address.uri_base_id in bases:
        address = bases.pop(address.uri_base_id)
        path = posixpath.join(_decoded(address.uri), path)
    return path


def _decoded(uri: str | None) -> str:
    local = _LOCAL.sub("", uri or "")
    return unquote(_SCHEME.sub("//", local, count=1) if _SCHEME.match(local) else local, errors="surrogateescape")
