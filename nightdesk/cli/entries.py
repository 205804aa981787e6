"""Printing entries, as text for people or as JSON."""

from collections.abc import Mapping

import msgspec

from fleet import clock
from gate.model.attempts import AttemptLine
from nightdesk.api.views import EntrySummary, JsonObject, describe_contract, describe_status
from nightdesk.cli.common import out, out_json, table
from nightdesk.cli.evidence import format_evidence


def print_entry(entry: JsonObject, as_json: bool) -> None:
    """Print the entry that a verb wrote: on one line, or in full as JSON."""
    if as_json:
        out_json(entry)
    else:
        out(format_list([entry]))


def print_entries(entries: list[JsonObject], as_json: bool) -> None:
    """Print entries, a line for each, or as a JSON list."""
    if as_json:
        out_json(entries)
    else:
        out(format_list(entries))


def print_claimed(entry: JsonObject, as_json: bool) -> None:
    """Print what a worker needs of the entry that it has taken, and last the token.

    The entry's own lines are indented, so that none of them can pass for the token's.
    """
    if as_json:
        out_json(entry)
        return
    paragraphs = [f"{entry['id']}: {entry['title']}"]
    if describe_contract(entry):
        paragraphs.append(f"contract: {describe_contract(entry)}")
    if entry["verify"]:
        paragraphs.append(f"verify: {entry['verify']}")
    if entry["facts"]:
        paragraphs.append(f"  {entry['facts']}")
    paragraphs.append(f"token: {entry['token']}")
    out("\n\n".join(paragraph.replace("\n", "\n  ") for paragraph in paragraphs))


def format_list(entries: list[JsonObject] | list[EntrySummary]) -> str:
    """Return a table with each entry's id, state, project and title."""
    now = clock.now()
    summaries = msgspec.convert(entries, list[EntrySummary])
    return table([(entry.id, describe_status(entry, now), entry.project, _list_title(entry)) for entry in summaries])


def format_in_full(entry: JsonObject, evidence: Mapping[str, str] | None = None) -> str:
    """Return what `show` prints: the title, a table of fields, and the sections of prose.

    `evidence` holds the sections that only the desk's own machine can give. One takes the place of its namesake.
    """
    status = describe_status(msgspec.convert(entry, EntrySummary), clock.now())
    if entry["why"]:
        status += f": {entry['why']}"
    # A verify of several lines gets a section. Joined into one line, it would read as another command.
    is_script = "\n" in (entry["verify"] or "").strip()
    fields = {
        "project": entry["project"],
        "class": entry["class"],
        "state": status,
        "branch": entry["url"] or entry["branch"],
        "contract": describe_contract(entry),
        "verify": None if is_script else entry["verify"],
        "kept work": f"nightdesk diff {entry['id']}" if entry.get("kept_work") else None,
        "after": ", ".join(entry["after"]),
        "locks": ", ".join(entry["locks"]),
        "protect": ", ".join(entry["protect"] or ()),
        "priority": str(entry["priority"]),
        "estimate": entry["estimate"],
        "version": str(entry["version"]),
    }
    proposal_heading = "Proposal (stale: the facts have changed since)" if entry["proposal_stale"] else "Proposal"
    # Attempts and notes are structs from a local desk, and dicts from a remote one.
    attempts = msgspec.convert(msgspec.to_builtins(entry["attempts"]), list[AttemptLine])
    first_sections = {
        "Status": None,
        "Flags": "\n".join(f"- {' '.join(flag.split())}" for flag in entry.get("flags", ())),
        "Verify": entry["verify"] if is_script else None,
        "Facts": entry["facts"],
        proposal_heading: entry["proposal"],
    }
    last_sections = {
        "Result": entry["result"],
        "Attempts": "\n".join(map(format_try, attempts)),
        "Notes": "\n".join(map(_format_note, msgspec.to_builtins(entry["notes"]))),
    }
    gathered = evidence or {}
    further = {heading: text for heading, text in gathered.items() if heading not in last_sections}
    sections = {**first_sections, **further, **last_sections, **gathered}
    title = " ".join(entry["title"].split())
    paragraphs = [f"{entry['id']}: {title}", table([[name, value] for name, value in fields.items() if value])]
    for heading, text in sections.items():
        if text:
            paragraphs.append(f"{heading}\n{text}".replace("\n", "\n  "))
    return "\n\n".join(paragraphs)


def format_try(attempt: AttemptLine, *, with_files: bool = True) -> str:
    evidence = format_evidence(attempt.flags, attempt.tests, attempt.excerpt, attempt.files if with_files else ())
    detail = "" if attempt.detail in attempt.flags else f" {attempt.detail}"
    return "\n".join([f"- {attempt.night} {attempt.worker}: {attempt.verdict}.{detail}", *evidence])


def _format_note(note: JsonObject) -> str:
    to_the_minute = note["at"][:16].replace("T", " ")
    return f"- {to_the_minute} {note['by']}: {note['text']}"


def _list_title(entry: EntrySummary) -> str:
    """Return the title, followed by why the entry needs the owner, or by where its review is."""
    if entry.needs:
        return f"{entry.title} ({entry.reason})"
    if entry.branch and entry.state == "review":
        return f"{entry.title} ({entry.url or entry.branch})"
    return entry.title
