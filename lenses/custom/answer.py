"""From what a command lens printed to findings and skips."""

import re
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from fleet.errors import DeskError
from lenses.custom import sarif
from lenses.custom.places import placed
from lenses.custom.running import Output
from lenses.model import Finding, Skip
from lenses.view import CommitView

_SUBJECT_CHARS = 300
_MESSAGE_CHARS = 1000
_POSITION = re.compile(r"\b(lines?|rows?|col(?:umn)?s?)[ :#]+\d+(?:[-:]\d+)*|(\.[a-z]\w*)(?::\d+)+", re.IGNORECASE)


class _Found(Struct):
    file: str
    subject: str
    message: str
    line: int = 0
    action: Literal["file", "report"] = "file"


class _NotSeen(Struct):
    reason: str
    file: str | None = None


class _Document(Struct):
    """SARIF has `runs`, and `scan`'s JSON has `findings`."""

    runs: list[sarif.Run] | None = None
    findings: list[_Found] | None = None
    skipped: list[_NotSeen] = []


def read(output: Output, cls: str, view: CommitView) -> list[Finding | Skip]:
    """Linters exit non-zero when they find something, so the status counts only when nothing was found."""
    said = f"{output.program} {output.ended.with_last_line()}".replace(f"{output.root}/", "")
    try:
        document = msgspec.json.decode(output.stdout.decode("utf-8-sig"), type=_Document)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = f" ({error})" if output.stdout.strip() else ""
        raise DeskError(f"no SARIF or scan JSON was printed{cause}; {said}") from None
    if document.runs:
        seen = [item for run in document.runs for item in sarif.read(run, cls)]
    elif document.findings is not None:
        seen = [_finding(found, cls) for found in document.findings]
        seen += [Skip(cls, skip.reason, skip.file) for skip in document.skipped]
    else:
        raise DeskError(f"the JSON holds neither a SARIF run nor `findings`; {said}")
    if not seen and not output.ended.ok:
        raise DeskError(f"nothing was found, yet {said}")
    return [placed(_tidy(item, output), view) for item in seen]


def _finding(found: _Found, cls: str) -> Finding:
    report = found.action == "report"
    return Finding(
        cls=cls, file=found.file, line=found.line, subject=found.subject, message=found.message, report=report
    )


def _tidy(item: Finding | Skip, output: Output) -> Finding | Skip:
    """Without secrets, and without what differs from run to run: the checkout's path, and a subject's positions."""

    def plain(text: str) -> str:
        return " ".join(output.mask.text(text).replace(f"{output.root}/", "").split())[:_MESSAGE_CHARS]

    file = item.file and item.file.removeprefix(f"{output.root}/")
    if isinstance(item, Skip):
        return replace(item, file=file, reason=plain(item.reason))
    subject = _POSITION.sub(lambda match: match[2] or f"{match[1]} N", plain(item.subject))[:_SUBJECT_CHARS]
    return replace(item, file=file, line=max(item.line, 0), subject=subject, message=plain(item.message))
