"""Applying one entry's repairs on top of a commit: edits to its file, commands, upgrades, or its lens's fixer."""

import shlex
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from drain.contract.kinds.lens import findings_in_file, findings_left, why_findings_not_fixed
from drain.contract.model import Contract, contract_of
from drain.locks.upgrades.run import Upgraded, upgrade
from drain.tries.fixers import Fixers, RepairFailed
from drain.workspace.errors import CannotJudge, OverLimit, StepFailed, Unavailable
from drain.workspace.subjects import stored_subject
from drain.workspace.workspace import DeskWorkspace
from fleet.files import printable
from fleet.git.mirror import Blob
from fleet.git.work_size import TooLarge
from gate.model.entry import Entry, lock_covers
from lenses import contract as lens_contract
from lenses.model import CommandRepair, EditRepair, Finding, FixerRepair, Repair, UpgradeRepair

_PASSES = 2  # A command may work only on top of another that comes after it.

_Runnable = CommandRepair | UpgradeRepair


class AppliedRepair(NamedTuple):
    """The changes that a repair makes. Its `contract` covers only the findings that they fix."""

    contract: Contract
    changes: dict[str, Blob]
    summary: str
    only_prose: bool


def apply_repair(workspace: DeskWorkspace, entry: Entry, start: str, fixers: Fixers) -> AppliedRepair:
    """Return the changes that repair an entry at `start`. They come from the lens, never from the entry's file."""
    findings = findings_left(workspace.context, workspace.base, contract_of(entry, workspace.project), start)
    edits = {finding: finding.repair for finding in findings if isinstance(finding.repair, EditRepair)}
    if edits:
        return _apply_edits(workspace, entry, start, edits)
    commands = [finding.repair for finding in findings if isinstance(finding.repair, _Runnable)]
    if commands:
        return _apply_commands(workspace, entry, start, findings, list(dict.fromkeys(commands)))
    if any(isinstance(finding.repair, FixerRepair) for finding in findings):
        return _apply_fixer(workspace, entry, start, findings, fixers)
    raise RepairFailed("the lens no longer offers a repair")


def _apply_fixer(
    workspace: DeskWorkspace, entry: Entry, start: str, findings: list[Finding], fixers: Fixers
) -> AppliedRepair:
    """Take the entry's file from the fixer's work. It must mend one of the entry's findings, and no other there."""
    file = findings[0].file
    run = fixers.run_for(entry.cls, file, start)
    if file not in run.changes:
        raise RepairFailed(f"the {entry.cls} fixer left {entry.file} as it was, and {run.ending}")
    changes = {file: run.changes[file]}
    commit = workspace.mirror.commit(start, changes, f"Run the {entry.cls} fixer")
    before = findings_in_file(workspace.context, workspace.base, entry, start)
    try:
        after = findings_in_file(workspace.context, workspace.base, entry, commit)
    except CannotJudge as error:
        raise RepairFailed(f"after the fixer had changed {entry.file}, {error}") from None
    remaining = {finding.identity for finding in after}
    fixed = [finding for finding in before if finding.identity not in remaining]
    if not fixed:
        raise RepairFailed(f"the {entry.cls} fixer mended no finding in {entry.file}, and {run.ending}")
    unasked = [printable(finding.subject) for finding in fixed if finding not in findings]
    if unasked:
        raise RepairFailed(f"the {entry.cls} fixer also changes what this entry does not cover: {unasked[0]}")
    return _describe(workspace, entry, fixed, changes, only_prose=False)


def _apply_edits(workspace: DeskWorkspace, entry: Entry, start: str, edits: dict[Finding, EditRepair]) -> AppliedRepair:
    mirror = workspace.mirror
    fixed = list(edits)
    path = fixed[0].file
    old_blob = mirror.blobs(start, [path])[path]
    content = lens_contract.apply_edits(mirror.read(old_blob), edits.values())
    changes = {path: Blob(old_blob.mode, mirror.write(content))}
    return _describe(workspace, entry, fixed, changes, only_prose=all(repair.prose for repair in edits.values()))


def _apply_commands(
    workspace: DeskWorkspace, entry: Entry, start: str, findings: list[Finding], repairs: list[_Runnable]
) -> AppliedRepair:
    """Run each repair in a checkout of its own, so that an upgrade that cannot be made spoils no other."""
    tip = start
    left = findings
    problems: dict[_Runnable, str] = {}
    failed_on: dict[_Runnable, str] = {}
    done: dict[Repair, str] = {}
    output = ""
    for _ in range(_PASSES):
        for repair in repairs:
            targeted = [finding for finding in left if finding.repair == repair]
            if not targeted or failed_on.get(repair) == tip:
                continue
            try:
                if isinstance(repair, UpgradeRepair):
                    tip, done[repair] = _commit_upgrade(workspace, tip, repair, targeted)
                else:
                    tip = _commit_command(workspace, entry, tip, repair, targeted)
            except RepairFailed as failure:
                problems[repair] = str(failure)
                failed_on[repair] = tip
                output = output or failure.output
            else:
                left = _still_found(workspace, entry, tip, left)
    if tip == start:
        raise RepairFailed("; ".join(problems.values()), output)
    fixed = [finding for finding in findings if finding not in left]
    return _describe(workspace, entry, fixed, workspace.mirror.changes(start, tip), only_prose=False, done=done)


def _commit_upgrade(workspace: DeskWorkspace, tip: str, repair: UpgradeRepair, targeted: list[Finding]) -> Upgraded:
    try:
        return upgrade(workspace, tip, repair, partial(why_findings_not_fixed, workspace, targeted, tip))
    except StepFailed as failure:
        raise RepairFailed(f"{repair.text}: {failure}", failure.output) from None


def _commit_command(
    workspace: DeskWorkspace, entry: Entry, tip: str, repair: CommandRepair, targeted: list[Finding]
) -> str:
    """Run one repair on `tip`, and return its commit. Raises RepairFailed unless that fixes the targeted findings."""
    changes = _run_commands(workspace, entry, tip, repair)
    if not changes:
        raise RepairFailed(f"{repair.text}: nothing was changed")
    commit = workspace.mirror.commit(tip, changes, repair.text)
    problem = why_findings_not_fixed(workspace, targeted, tip, commit)
    if problem:
        raise RepairFailed(f"{repair.text}: {problem}")
    return commit


def _still_found(workspace: DeskWorkspace, entry: Entry, commit: str, findings: list[Finding]) -> list[Finding]:
    found = findings_left(workspace.context, workspace.base, contract_of(entry, workspace.project), commit)
    identities = {finding.identity for finding in found}
    return [finding for finding in findings if finding.identity in identities]


def _run_commands(workspace: DeskWorkspace, entry: Entry, start: str, repair: CommandRepair) -> dict[str, Blob]:
    """Run a repair's commands in a new checkout. Returns what they changed inside the entry's locks."""
    project = workspace.project
    checkout = workspace.checkout(start)
    before = checkout.snapshot()
    assigned = dict(item.split("=", 1) for item in repair.env if "=" in item)
    env = workspace.environment(project.env) | workspace.passed_on(repair.env) | assigned
    for command in repair.commands:
        job = workspace.job(command, checkout, env, project.timeout)._replace(cwd=checkout.path / repair.folder)
        try:
            ended = workspace.run(f"repair: {shlex.join(command)}", job)
        except OverLimit as error:
            raise RepairFailed(f"{command[0]} {error}") from None
        if ended.how == "unstartable":
            raise Unavailable(f"a repair needs it, and it {ended}", command[0])
        if not ended.ok:
            raise RepairFailed(f"{command[0]} {ended.with_last_line()}")
    try:
        changes = workspace.mirror.changes(before, workspace.take_work(checkout, before))
    except TooLarge as error:
        raise RepairFailed(f"{repair.text} left {error}") from None
    locks = entry.locks or ["."]
    return {path: blob for path, blob in changes.items() if any(lock_covers(lock, printable(path)) for lock in locks)}


def _describe(
    workspace: DeskWorkspace,
    entry: Entry,
    fixed: list[Finding],
    changes: dict[str, Blob],
    *,
    only_prose: bool,
    done: Mapping[Repair, str] | None = None,
) -> AppliedRepair:
    """`done` says what a repair did, where its own text could not know."""
    mask = workspace.log.mask
    lines = []
    for finding in fixed:
        line = finding.subject
        # A fixer's command may name paths of this machine, and the summary goes into a commit.
        if finding.repair and not isinstance(finding.repair, FixerRepair):
            joint = ": " if isinstance(finding.repair, UpgradeRepair) else " -> "
            line += joint + (done or {}).get(finding.repair, finding.repair.text)
        lines.append(mask.text(printable(line)))
    targets = {stored_subject(finding.subject, mask) for finding in fixed}
    summary = "\n".join(dict.fromkeys(lines))
    return AppliedRepair(Contract("lens", entry, targets=targets), changes, summary, only_prose)
