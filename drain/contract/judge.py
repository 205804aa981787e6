"""Whether an entry's contract holds. Only the desk asks, and only of a commit."""

import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from drain.workspace.base import Base
from drain.workspace.context import RunContext, Unavailable, Unknown
from drain.workspace.workspace import DeskWorkspace
from fleet.files import printable
from gate.model.entry import Entry, covers, is_pattern
from lenses import contract as lens_contract
from lenses.model import Finding
from lenses.scan import scan


class Contract(NamedTuple):
    """What is asked of one try: `verify` exits 0, or else the lens no longer sees `targets`."""

    entry: Entry
    verify: str | None
    targets: Collection[str]

    @classmethod
    def of(cls, entry: Entry) -> "Contract":
        """With `verify` as it stood at the claim, and the findings that the work under review took on."""
        verify = entry.lease.verify if entry.lease and entry.lease.verify else entry.verify
        return cls(
            entry, None if entry.key else verify, {finding.subject for finding in entry.findings if not finding.spared}
        )


def findings_left(context: RunContext, base: Base, contract: Contract, commit: str) -> list[Finding]:
    """A lens entry's targets that `commit` still has. Raises Unknown where the lens cannot know."""
    entry = contract.entry
    seen = scan(base.target(commit), [entry.cls], context.home.cache)
    for skip in seen.skips:
        if skip.cls == entry.cls and (skip.file is None or printable(skip.file) == entry.file):
            raise Unknown(f"{entry.cls} was skipped: {skip.reason}")
    in_file = (
        finding for finding in seen.findings if (finding.cls, printable(finding.file)) == (entry.cls, entry.file)
    )
    return [finding for finding in in_file if printable(finding.subject) in contract.targets]


def is_vouched(context: RunContext, entry: Entry) -> bool:
    """Whether its `verify` may be run here."""
    return not entry.unvouched or context.sandbox.active


def why_red(workspace: DeskWorkspace, contract: Contract, commit: str) -> str | None:
    """For a commit that no try made: the base, or where a piece of work started."""
    if contract.verify:
        if not is_vouched(workspace.context, contract.entry):
            raise Unknown(f"the verify of {contract.entry.id} was never approved, and there is no sandbox to run it in")
        ended = workspace.shell("verify", contract.verify, workspace.runnable(commit))
        return None if ended.ok else f"verify {ended.with_last_line()}"
    left = findings_left(workspace.context, workspace.base, contract, commit)
    return f"{printable(left[0].file)} still has {printable(left[0].subject)}" if left else None


def breach(
    workspace: DeskWorkspace, contract: Contract, start: str, commit: str, *, with_check: bool = True
) -> str | None:
    """Why the work from `start` to `commit` does not meet the contract, or None if it does."""
    base = workspace.base
    if problem := out_of_bounds(base, contract, start, commit):
        return problem
    if not contract.verify:
        targeted = {finding.identity for finding in findings_left(workspace.context, base, contract, start)}
        problem = lens_contract.objection(
            base.target(start), base.target(commit), targeted, workspace.context.home.cache
        )
        if problem:
            return printable(problem).rstrip(".")
    return failure(workspace, commit, [contract.verify] if contract.verify else [], with_check=with_check)


def failure(workspace: DeskWorkspace, commit: str, verifies: list[str], *, with_check: bool = True) -> str | None:
    """Run these commands and the project's `check` in a clean checkout, and say which one failed."""
    commands = [("verify", verify) for verify in verifies]
    if with_check and workspace.base.project.check:
        commands.append(("check", workspace.base.project.check))
    if not commands:
        return None
    checkout = workspace.checkout(commit)
    if problem := workspace.set_up(checkout):
        return problem
    for label, command in commands:
        if not (ended := workspace.shell(label, command, checkout)).ok:
            return f"{label} {ended.with_last_line()}"
    return None


def require_sound_base(workspace: DeskWorkspace) -> None:
    """Before work is blamed: a full disk, or a `check` that is red on the base, is an outage.

    Asked only after a failure, so that a task whose job is to turn the check green can still be done.
    """
    workspace.require_space()
    base, passed = workspace.base, workspace.context.passed_checks
    if base.project.check and (base.project.name, base.commit) not in passed:
        if not (ended := workspace.shell("check", base.project.check, workspace.runnable(base.commit))).ok:
            raise Unavailable(f"check is red on {base.branch}: it {ended.with_last_line()}")
        passed.add((base.project.name, base.commit))


def check_word(base: Base, *, prose: bool = False) -> Literal["passed", "none", "needless"]:
    if base.project.check:
        return "passed"
    return "needless" if prose else "none"


def protected(base: Base, contract: Contract, start: str) -> list[str]:
    entry = contract.entry
    if entry.protect is not None or not contract.verify:
        return entry.protect or []
    named = [path for path in _paths_in(contract.verify) if not any(covers(lock, path) for lock in entry.locks)]
    return sorted(base.mirror.blobs(start, named))


def out_of_bounds(base: Base, contract: Contract, start: str, commit: str) -> str | None:
    changed = [printable(path) for path in base.mirror.changes(start, commit)]
    locks = [printable(lock) for lock in contract.entry.locks]
    if not changed:
        return "nothing was changed"
    if locks and (outside := [path for path in changed if not any(covers(lock, path) for lock in locks)]):
        return f"it changed {_some(outside)}, outside its locks"
    guarded = [printable(path) for path in protected(base, contract, start)]
    if touched := [path for path in changed if any(_guards(guard, path) for guard in guarded)]:
        return f"it changed {_some(touched)}, which is protected"
    return None


def _guards(guard: str, path: str) -> bool:
    """`*` also matches `/`, and a pattern that matches a folder guards all in it."""
    if covers(guard, path):
        return True
    patterns = (guard, guard.replace("**/", "")) if is_pattern(guard) else ()
    return any(fnmatchcase(path, pattern + below) for pattern in patterns for below in ("", "/*"))


def _paths_in(command: str) -> set[str]:
    """Every word that could name a file: `tests/a.py::case`, `--file=a.py`, `-m pkg.test_a`, or after a `cd`."""
    quoted = [text for pair in re.findall(r"'([^']*)'|\"([^\"]*)\"", command) for text in pair]
    words = {*quoted, *re.split(r"""[\s'"`;&|()<>=,]+|::""", command)}
    words |= {"/".join(word.split(".")[:end]) + ".py" for word in words for end in range(1, word.count(".") + 2)}
    folders = ["", *re.findall(r"\bcd\s+([^\s;&|]+)", command)]
    paths = {posixpath.normpath(posixpath.join(folder, word)) for folder in folders for word in words if word}
    return {path for path in paths if path != "." and not path.startswith("/") and not covers("..", path)}


def _some(paths: list[str]) -> str:
    return paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
