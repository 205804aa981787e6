"""The repairs of git hooks among a scan's findings. They change the owner's clone, so some need approval."""

from collections.abc import Iterable

import msgspec

from gate.model.entry import Entry
from gate.model.entry_file import digest
from lenses.model import Finding, HookRepair
from lenses.stale_gate.classes import STALE_GATE


def is_hook_entry(entry: Entry) -> bool:
    """Whether the entry is about a git hook of the owner's clone, which only the desk itself can repair."""
    return entry.contract == "lens" and entry.cls == STALE_GATE


def hook_repairs_in(findings: Iterable[Finding]) -> list[HookRepair]:
    """Return the findings' hook repairs, each once."""
    return list(dict.fromkeys(finding.repair for finding in findings if isinstance(finding.repair, HookRepair)))


def steps_digest(repairs: list[HookRepair]) -> str:
    """Return the digest of the repairs' steps, which is what an approval covers."""
    return digest(ascii([msgspec.to_builtins(repair.steps) for repair in repairs]).encode())
