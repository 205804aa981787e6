"""The one judge. A child's work, a repair, `finish` and a merge are all judged here, and only ever as a commit."""

from collections.abc import Sequence

from drain.contract import bounds, leaks
from drain.contract.kinds import KINDS
from drain.contract.model import Contract, Red
from drain.workspace.errors import Unavailable
from drain.workspace.workspace import DeskWorkspace, named_variables
from fleet.git.checkout import Checkout


def why_red(workspace: DeskWorkspace, contract: Contract, commit: str, checkout: Checkout | None = None) -> Red | None:
    """Return why the contract does not hold on a commit that no try made, such as the base. None means green."""
    return KINDS[contract.kind].why_red(workspace, contract, commit, checkout)


def green_is_proof(contract: Contract) -> bool:
    """Whether a green contract shows that the entry is done: it was seen red before, or the entry is only a check."""
    entry = contract.entry
    return KINDS[contract.kind].RED_WHEN_FILED or entry.red_at is not None or entry.check_only


def why_work_fails(
    workspace: DeskWorkspace, contract: Contract, start: str, commit: str, *, with_check: bool = True
) -> str | None:
    """Return why the work from `start` to `commit` may not become a review, or None if it may."""
    base = workspace.base
    rules = KINDS[contract.kind]
    variables = named_variables(workspace.context.settings, base.project)
    return (
        leaks.find_leak(workspace, variables, start, commit)
        or bounds.why_out_of_bounds(base, contract, start, commit)
        or rules.why_not_fixed(workspace, contract, start, commit)
        or _first_failure(workspace, commit, rules.commands(workspace, contract), with_check=with_check)
    )


def why_merge_fails(workspace: DeskWorkspace, contracts: Sequence[Contract], commit: str) -> str | None:
    """Return why a merge of verified work breaks one of its contracts or the project's `check`, or None."""
    commands = []
    for contract in contracts:
        own_commands = KINDS[contract.kind].commands(workspace, contract)
        commands += own_commands
        red = None if own_commands else why_red(workspace, contract, commit)
        if red:
            return red.reason
    return _first_failure(workspace, commit, commands, with_check=True)


def why_check_fails(workspace: DeskWorkspace, commit: str) -> str | None:
    """Return how the project's `setup` or `check` fails on a piece of work, or None."""
    return _first_failure(workspace, commit, [], with_check=True)


def require_sound_base(workspace: DeskWorkspace) -> None:
    """Raise Unavailable if the disk is full or `check` is red on the base, since the work is then not to blame.

    Ask only after a failure, so that a task whose job is to turn the check green can still be done.
    """
    workspace.require_space()
    base = workspace.base
    passed_checks = workspace.context.passed_checks
    if not base.project.check or (base.project.name, base.commit) in passed_checks:
        return
    ended = workspace.shell("check", base.project.check, workspace.prepared_checkout(base.commit))
    if not ended.ok:
        raise Unavailable(f"check is red on {base.branch}: it {ended.with_last_line()}")
    passed_checks.add((base.project.name, base.commit))


def _first_failure(workspace: DeskWorkspace, commit: str, verifies: list[str], *, with_check: bool) -> str | None:
    """Run `setup`, the verify commands and `check` in one clean checkout, and return how the first one failed."""
    commands = [("verify", verify) for verify in verifies]
    if with_check and workspace.project.check:
        commands.append(("check", workspace.project.check))
    if not commands:
        return None
    checkout = workspace.checkout(commit)
    problem = workspace.set_up(checkout)
    if problem:
        return problem
    for label, command in commands:
        ended = workspace.shell(label, command, checkout)
        if not ended.ok:
            return f"{label} {ended.with_last_line()}"
    return None
