"""An entry's evidence as text for the terminal: the same facts that its page shows."""

from collections.abc import Iterable

from fleet.home import Home
from gate.model.entry_file import EntryFile
from nightdesk.api import views
from nightdesk.api.evidence.causes import BlamedCommit
from nightdesk.api.evidence.change import Change, FileChange
from nightdesk.api.evidence.gather import Evidence, read_evidence
from nightdesk.api.evidence.tries import TryEvidence
from nightdesk.cli.entries import format_in_full, format_try
from nightdesk.cli.evidence import format_files

_VERSIONS_NAMED = 20


def format_entry(home: Home, entry_file: EntryFile, *, with_lines: bool) -> str:
    """Return an entry with its evidence. Only `with_lines` does that hold diffs and the ends of logs."""
    sections = _format_sections(entry_file.entry.id, read_evidence(home, entry_file), with_lines)
    return format_in_full(views.in_full(entry_file), sections)


def _format_sections(id: str, evidence: Evidence, with_lines: bool) -> dict[str, str]:
    work = evidence.work
    wait = f"It {evidence.wait.why}." if evidence.wait else None
    sections = {
        "Status": _joined([evidence.ending, wait, *(work.warnings if work else [])]),
        "Flags": _joined([f"- {' '.join(flag.split())}" for flag in evidence.flags]),
        "How it was judged": _joined([*(f"From red to green: {test}" for test in evidence.fixed), *evidence.verdict]),
        "Failing on the base": _joined([*evidence.failing, *_quoted(evidence.output)]),
        "Other entries": _joined([f"{other.relation}: {other.id}, {other.title}" for other in evidence.related]),
        "Revisions and comments": _joined([f"- {said.heading}: {said.text}" for said in evidence.remarks]),
    }
    if evidence.verdict:
        sections["Result"] = ""  # The verdict is its part that still holds.
    if work:
        lines = _change_lines(work.change, f"nightdesk diff {id}", with_lines and not evidence.try_with_kept_work)
        sections[work.heading] = _joined([*work.notes, *lines])
    if evidence.commit:
        sections[evidence.commit.heading] = _format_commit(id, evidence.commit, with_lines)
    sections["Attempts"] = _joined([_format_try(id, tried, with_lines) for tried in evidence.tries])
    return sections


def _format_commit(id: str, commit: BlamedCommit, with_lines: bool) -> str:
    lines = [", ".join(filter(None, [commit.id[:10], commit.author, commit.date])), commit.subject, commit.message]
    if commit.change:
        lines += _change_lines(commit.change, f"nightdesk diff {id} --commit", with_lines)
    return _joined(lines)


def _format_try(id: str, tried: TryEvidence, with_lines: bool) -> str:
    log_command = f"nightdesk logs {id} --try {tried.log_number}"
    lines = [f"took: {tried.spent}"] if tried.spent else []
    if tried.said:
        lines += ["The worker's last words:", *_quoted(tried.said)]
    if tried.change and tried.is_outdated:
        lines.append("This work no longer waits for a merge.")
        lines += _change_lines(tried.change, None, with_lines)
    elif tried.change:
        lines += _change_lines(tried.change, f"{log_command} --diff", with_lines)
    if tried.log_tail and with_lines:
        lines += ["The end of its log:", *_quoted(tried.log_tail)]
    if tried.log_number:
        lines.append(f"log: {log_command}")
    is_listed_below = tried.change is not None and not tried.change.problem
    return "\n  ".join([format_try(tried.attempt, with_files=not is_listed_below), *lines])


def _change_lines(change: Change, command: str | None, with_lines: bool) -> list[str]:
    """Return the list of a change's files, and then the lines of each. `command` prints all of it."""
    if change.problem:
        return [change.problem]
    lines = [f"{change.size}: {command}" if command else change.size]
    lines += format_files(change.files, None if with_lines else _VERSIONS_NAMED)
    for file in change.files if with_lines else []:
        if file.total_lines and not file.generated:
            lines += _file_lines(file)
    return lines


def _file_lines(file: FileChange) -> list[str]:
    cut = [f"{file.path} is cut here, of {file.total_lines:,} lines."] if file.is_cut else []
    return [f"=== {file.path}", *(line.text for line in file.lines), *cut]


def _quoted(output: str) -> list[str]:
    return [f"| {line}" for line in output.splitlines()]


def _joined(lines: Iterable[str | None]) -> str:
    return "\n".join(filter(None, lines))
