"""Turning what a command lens printed, as SARIF or as `scan`'s JSON, into findings and skips."""

import re
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from fleet.errors import DeskError
from lenses.custom import sarif
from lenses.custom.paths import with_checked_path
from lenses.custom.running import ProgramOutput
from lenses.model import Finding, Skip
from lenses.view import CommitView

_MAX_SUBJECT_CHARS = 300
_MAX_MESSAGE_CHARS = 1000
# A position inside a message: "line 12", or the ":12:3" after a file's extension.
_POSITION = re.compile(
    r"\b(?P<word>lines?|rows?|col(?:umn)?s?)[ :#]+\d+(?:[-:]\d+)*|(?P<extension>\.[a-z]\w*)(?::\d+)+", re.IGNORECASE
)


class _PrintedFinding(Struct):
    file: str
    subject: str
    message: str
    line: int = 0
    action: Literal["file", "report"] = "file"


class _PrintedSkip(Struct):
    reason: str
    file: str | None = None


class _PrintedJson(Struct):
    """Either format: SARIF has `runs`, and `scan`'s JSON has `findings`."""

    runs: list[sarif.SarifRun] | None = None
    findings: list[_PrintedFinding] | None = None
    skipped: list[_PrintedSkip] = []


def parse_output(output: ProgramOutput, cls: str, view: CommitView) -> list[Finding | Skip]:
    """Return the findings and skips that the program printed. Raises DeskError if it failed or printed neither format.

    Linters exit non-zero when they find something, so the exit status counts only when nothing was found.
    """
    ending = f"{output.program} {output.ended.with_last_line()}".replace(f"{output.root}/", "")
    try:
        printed = msgspec.json.decode(output.stdout.decode("utf-8-sig"), type=_PrintedJson)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = f" ({error})" if output.stdout.strip() else ""
        raise DeskError(f"no SARIF or scan JSON was printed{cause}; {ending}") from None
    if printed.runs:
        items = [item for run in printed.runs for item in sarif.read_run(run, cls)]
    elif printed.findings is not None:
        items = [_to_finding(finding, cls) for finding in printed.findings]
        items += [Skip(cls, skip.reason, skip.file) for skip in printed.skipped]
    else:
        raise DeskError(f"the JSON holds neither a SARIF run nor `findings`; {ending}")
    if not items and not output.ended.ok:
        raise DeskError(f"nothing was found, yet {ending}")
    return [with_checked_path(_normalize(item, output), view) for item in items]


def _to_finding(printed: _PrintedFinding, cls: str) -> Finding:
    return Finding(
        cls=cls,
        file=printed.file,
        line=printed.line,
        subject=printed.subject,
        message=printed.message,
        report=printed.action == "report",
    )


def _normalize(item: Finding | Skip, output: ProgramOutput) -> Finding | Skip:
    """Mask secrets, and remove what differs from run to run: the checkout's path, and positions in a subject."""
    checkout_prefix = f"{output.root}/"

    def clean(text: str) -> str:
        words = output.mask.text(text).replace(checkout_prefix, "").split()
        return " ".join(words)[:_MAX_MESSAGE_CHARS]

    file = None if item.file is None else item.file.removeprefix(checkout_prefix)
    if isinstance(item, Skip):
        return replace(item, file=file, reason=clean(item.reason))
    subject = _POSITION.sub(_without_numbers, clean(item.subject))[:_MAX_SUBJECT_CHARS]
    return replace(item, file=file, line=max(item.line, 0), subject=subject, message=clean(item.message))


def _without_numbers(position: re.Match[str]) -> str:
    return position["extension"] or f"{position['word']} N"
