"""Carrying out one entry's repairs on top of a commit: edits to its file, or commands in a checkout."""

import os
import re
import shlex
from fnmatch import fnmatchcase
from typing import NamedTuple

from drain.contract import judge
from drain.contract.judge import Contract
from drain.workspace.context import Unavailable
from drain.workspace.workspace import DeskWorkspace
from fleet.errors import DeskError
from fleet.files import printable
from fleet.git.mirror import Blob
from fleet.process import runner
from gate.model.entry import Entry, covers
from lenses import contract as lens_contract
from lenses.model import CommandRepair, EditRepair, Finding

_SECRET = re.compile(r"^[^=]*(TOKEN|PASSWORD|AUTH)|://[^/]*@", re.IGNORECASE)


class Mend(NamedTuple):
    """`contract` covers only the findings that these changes mend."""

    contract: Contract
    changes: dict[str, Blob]
    summary: str
    prose: bool


class Failed(DeskError):
    """The repair does not work on these facts."""


def mend(workspace: DeskWorkspace, entry: Entry, start: str) -> Mend:
    """The repairs come from the lens afresh, never from the entry's file."""
    left = judge.findings_left(workspace.context, workspace.base, Contract.of(entry), start)
    edits = {finding: finding.repair for finding in left if isinstance(finding.repair, EditRepair)}
    if edits:
        mirror, path = workspace.base.mirror, left[0].file
        blob = mirror.blobs(start, [path])[path]
        changes = {path: Blob(blob.mode, mirror.write(lens_contract.apply(mirror.read(blob), edits.values())))}
        return _mend(entry, list(edits), changes, prose=all(repair.prose for repair in edits.values()))
    if commands := [finding.repair for finding in left if isinstance(finding.repair, CommandRepair)]:
        return _by_commands(workspace, entry, start, left, list(dict.fromkeys(commands)))
    raise Failed("the lens no longer offers a repair")


def _by_commands(
    workspace: DeskWorkspace, entry: Entry, start: str, found: list[Finding], repairs: list[CommandRepair]
) -> Mend:
    """Each in a checkout of its own, so that one upgrade that cannot be made spoils no other."""
    tip, left = start, found
    problems: dict[CommandRepair, str] = {}
    failed_at: dict[CommandRepair, str] = {}
    for repair in repairs * 2:  # One may work only on top of another that comes after it.
        if failed_at.get(repair) == tip or not any(finding.repair == repair for finding in left):
            continue
        try:
            tip, left = _step(workspace, entry, tip, left, repair)
        except Failed as failure:
            problems[repair], failed_at[repair] = str(failure), tip
    if tip == start:
        raise Failed("; ".join(problems.values()))
    mended = [finding for finding in found if finding not in left]
    return _mend(entry, mended, workspace.base.mirror.changes(start, tip), prose=False)


def _step(
    workspace: DeskWorkspace, entry: Entry, tip: str, left: list[Finding], repair: CommandRepair
) -> tuple[str, list[Finding]]:
    """The commit that the repair makes, and what it leaves. Judged alone, as the contract will judge them all."""
    base = workspace.base
    if not (changes := _run(workspace, entry, tip, repair)):
        raise Failed(f"{repair.text}: nothing was changed")
    commit = base.mirror.commit(tip, changes, repair.text)
    aims = {finding.identity for finding in left if finding.repair == repair}
    if problem := lens_contract.objection(base.target(tip), base.target(commit), aims, workspace.context.home.cache):
        raise Failed(f"{repair.text}: {problem.rstrip('.')}")
    after = {finding.identity for finding in judge.findings_left(workspace.context, base, Contract.of(entry), commit)}
    return commit, [finding for finding in left if finding.identity in after]


def _environment(repair: CommandRepair, named: list[str]) -> dict[str, str]:
    """An item of `repair.env` is a pattern of names to pass on, or `NAME=value` to set."""
    passed = [name for name in os.environ if any(fnmatchcase(name, pattern) for pattern in repair.env)]
    fixed = dict(item.split("=", 1) for item in repair.env if "=" in item)
    return runner.environment([*passed, *named]) | fixed


def _run(workspace: DeskWorkspace, entry: Entry, start: str, repair: CommandRepair) -> dict[str, Blob]:
    checkout, project = workspace.checkout(start), workspace.base.project
    before, env = checkout.snapshot(), _environment(repair, project.env)
    secrets = (value for name, value in env.items() if name in project.env or _SECRET.search(f"{name}={value}"))
    workspace.log.mask.add(secrets)  # The log knew only the variables that the config names.
    for command in repair.commands:
        job = workspace.job(command, checkout, env, project.timeout)
        ended = workspace.run(f"repair: {shlex.join(command)}", job._replace(cwd=checkout.path / repair.folder))
        if ended.how == "unstartable":
            raise Unavailable(f"a repair needs it, and it {ended}", command[0])
        if not ended.ok:
            raise Failed(f"{command[0]} {ended.with_last_line()}")
    changes = workspace.base.mirror.changes(before, checkout.snapshot())
    kept = entry.locks or ["."]
    return {path: blob for path, blob in changes.items() if any(covers(lock, printable(path)) for lock in kept)}


def _mend(entry: Entry, findings: list[Finding], changes: dict[str, Blob], *, prose: bool) -> Mend:
    lines = dict.fromkeys(printable(f"{f.subject} -> {f.repair.text}" if f.repair else f.subject) for f in findings)
    targets = {printable(finding.subject) for finding in findings}
    return Mend(Contract(entry, None, targets), changes, "\n".join(lines), prose)
