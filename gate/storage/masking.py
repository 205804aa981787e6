"""Hiding secrets in what the gate stores. Every entry and every event passes through here."""

from collections.abc import Mapping
from typing import Any

import msgspec

from fleet.secrets.mask import Mask
from gate.model.body import Body
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused

# The gate finds entries and files by these, so they must stay as they are.
_IDENTIFIERS = {"type", "id", "entry", "project", "key", "digest", "class", "state", "verb", "outcome", "log", "diff"}
_EXACT_TERMS = ("verify", "run", "measure", "lock", "locks", "protect", "id", "cls")


def refuse_secret_in_terms(terms: Mapping[str, Any], mask: Mask) -> None:
    """Raise Refused if a field that is not prose spells out a secret. Masked, it would mean something else."""
    for name in _EXACT_TERMS:
        value = terms.get(name) or ""
        text = value if isinstance(value, str) else "\n".join(value)
        for match in mask.find(text.encode(errors="replace")):
            cure = ". Use a variable that the project's `env` names" if name in ("verify", "run", "measure") else ""
            raise Refused(f"its {name} holds {match.label}, and entries keep no secret{cure}")


def mask_entry(entry_file: EntryFile, mask: Mask) -> None:
    """Hide the secrets in an entry's prose."""
    entry = entry_file.entry
    entry.title = mask.text(entry.title)
    entry.why = mask.text(entry.why)
    if entry.message and entry.message.reply:
        entry.message.reply = mask.text(entry.message.reply)
    for finding in entry.findings:
        finding.subject = mask.text(finding.subject)
        finding.repair = finding.repair and mask.text(finding.repair)
    for review in filter(None, (entry.review, entry.kept_work, entry.revises)):
        review.flags = [mask.text(flag) for flag in review.flags]
    for item in entry.feedback:
        item.text = mask.text(item.text)
    prose = str(entry_file.body)
    masked = mask.text(prose)
    if masked != prose:
        entry_file.body = Body(masked)


def mask_events(lines: bytes, mask: Mask) -> bytes:
    """Return JSON lines with the secrets in their texts hidden. Each line stays valid JSON."""
    if mask(lines) == lines:
        return lines
    events = msgspec.json.Decoder().decode_lines(lines)
    return msgspec.json.Encoder().encode_lines([_masked(event, mask) for event in events])


def _masked(value: Any, mask: Mask) -> Any:
    if isinstance(value, str):
        return mask.text(value)
    if isinstance(value, list):
        return [_masked(item, mask) for item in value]
    if isinstance(value, dict):
        return {
            key: item if key in _IDENTIFIERS and isinstance(item, str) else _masked(item, mask)
            for key, item in value.items()
        }
    return value
