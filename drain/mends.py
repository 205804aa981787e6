"""Carrying out one entry's repairs on top of a commit: edits to its file, or commands in a checkout."""

import os
import shlex
from fnmatch import fnmatchcase
from typing import NamedTuple

from drain import contract
from drain.bench import Bench
from drain.contract import Contract
from drain.shift import Unavailable
from fleet import process
from fleet.errors import DeskError
from fleet.files import printable
from fleet.mirror import Blob
from gate.entry import Entry, covers
from lenses import contract as lens_contract
from lenses.model import CommandRepair, EditRepair, Finding


class Mend(NamedTuple):
    """`contract` covers only the findings that these changes mend."""

    contract: Contract
    changes: dict[str, Blob]
    summary: str
    prose: bool


class Failed(DeskError):
    """The repair does not work on these facts."""


def mend(bench: Bench, entry: Entry, start: str) -> Mend:
    """The repairs come from the lens afresh, never from the entry's file."""
    left = contract.findings_left(bench.shift, bench.base, Contract.of(entry), start)
    edits = {finding: finding.repair for finding in left if isinstance(finding.repair, EditRepair)}
    if edits:
        mirror, path = bench.base.mirror, left[0].file
        blob = mirror.blobs(start, [path])[path]
        changes = {path: Blob(blob.mode, mirror.write(lens_contract.apply(mirror.read(blob), edits.values())))}
        return _mend(entry, list(edits), changes, prose=all(repair.prose for repair in edits.values()))
    if commands := [finding.repair for finding in left if isinstance(finding.repair, CommandRepair)]:
        return _by_commands(bench, entry, start, left, list(dict.fromkeys(commands)))
    raise Failed("the lens no longer offers a repair")


def _by_commands(bench: Bench, entry: Entry, start: str, found: list[Finding], repairs: list[CommandRepair]) -> Mend:
    """Each in a checkout of its own, so that one upgrade that cannot be made spoils no other."""
    mirror, tip, left, problems = bench.base.mirror, start, found, []
    for repair in repairs:
        if not any(finding.repair == repair for finding in found if finding.subject in {f.subject for f in left}):
            continue
        try:
            commit = mirror.commit(tip, _run(bench, entry, tip, repair), repair.text)
        except Failed as failure:
            problems.append(str(failure))
            continue
        after = contract.findings_left(bench.shift, bench.base, Contract.of(entry), commit)
        if len(after) < len(left):
            tip, left = commit, after
        else:
            problems.append(f"{repair.text} did not mend it")
    if tip == start:
        raise Failed("; ".join(problems))
    remaining = {finding.subject for finding in left}
    mended = [finding for finding in found if finding.subject not in remaining]
    return _mend(entry, mended, mirror.changes(start, tip), prose=False)


def _run(bench: Bench, entry: Entry, start: str, repair: CommandRepair) -> dict[str, Blob]:
    checkout, project = bench.checkout(start), bench.base.project
    before = checkout.snapshot()
    named = [name for name in os.environ if any(fnmatchcase(name, pattern) for pattern in repair.env)]
    for command in repair.commands:
        job = bench.job(command, checkout, process.environment([*named, *project.env]), project.timeout)
        ended = bench.run(f"repair: {shlex.join(command)}", job._replace(cwd=checkout.path / repair.folder))
        if ended.how == "unstartable":
            raise Unavailable(f"a repair needs it, and it {ended}", command[0])
        if not ended.ok:
            raise Failed(f"{command[0]} {ended.with_last_line()}")
    changes = bench.base.mirror.changes(before, checkout.snapshot())
    kept = entry.locks or ["."]
    return {path: blob for path, blob in changes.items() if any(covers(lock, printable(path)) for lock in kept)}


def _mend(entry: Entry, findings: list[Finding], changes: dict[str, Blob], *, prose: bool) -> Mend:
    lines = dict.fromkeys(printable(f"{f.subject} -> {f.repair.text}" if f.repair else f.subject) for f in findings)
    targets = {printable(finding.subject) for finding in findings}
    return Mend(Contract(entry, None, targets), changes, "\n".join(lines), prose)
