"""Each declared hook against the clone: whether it would run, and who decides on the repair."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fleet import files
from lenses.model import Finding, HookRepair, Skip
from lenses.stale_gate import copies, husky, shims
from lenses.stale_gate.classes import STALE_GATE
from lenses.stale_gate.declared import Declaration, configured
from lenses.stale_gate.fault import Fault
from lenses.stale_gate.wiring import Wiring, content, fingerprint
from lenses.view import CommitView


def find(view: CommitView, declarations: list[Declaration]) -> Iterator[Finding | Skip]:
    wiring = Wiring(Path(view.project.path or "").absolute())
    if wiring.bare:
        return
    for declaration in declarations:
        if declaration.problem:
            yield Skip(STALE_GATE, declaration.problem, declaration.path)
            continue
        rivals = [other.path for other in declarations if other is not declaration]
        seen = list(_of_one(view, wiring, declaration, rivals))
        skips = {skip.file: skip for skip in seen if isinstance(skip, Skip)}
        yield from skips.values()
        yield from (finding for finding in seen if finding.file not in skips)
        if declaration.manager == "husky" and (trees := husky.unwired_worktrees(wiring, declaration)):
            message = f"no hook runs in these linked worktrees until husky is run there: {', '.join(map(str, trees))}"
            file = declaration.file(declaration.hooks[0])
            yield Finding(cls=STALE_GATE, file=file, line=0, subject="linked worktrees", message=message, report=True)


def _of_one(view: CommitView, wiring: Wiring, declaration: Declaration, rivals: list[str]) -> Iterator[Finding | Skip]:
    for hook in declaration.hooks:
        file, witness = declaration.file(hook), _witness(view, wiring, declaration, hook)
        if not (fault := _judge(view, wiring, declaration, hook)):
            if witness and not witness.exists():
                with suppress(OSError):
                    files.replace(witness, b"")
            continue
        if not _is_checked_out(wiring, declaration, hook):
            yield Skip(STALE_GATE, f"what is checked out does not declare its {hook} hook", file)
            continue
        if rivals and fault.steps:
            fault = Fault(f"{fault.cause}, and hooks are also declared by {' and '.join(rivals)}")
        if witness and witness.exists():
            fault = fault._replace(was_installed=True)
        yield Finding(
            cls=STALE_GATE,
            file=file,
            line=0,
            subject=f"{hook} at {fault.version}" if fault.version else hook,
            message=f"the {hook} hook would not run as declared: {fault.cause}",
            repair=_repair(wiring, declaration, hook, fault) if fault.steps else None,
            report=not fault.steps,
        )


def _judge(view: CommitView, wiring: Wiring, declaration: Declaration, hook: str) -> Fault | None:
    if declaration.manager == "folder":
        return copies.judge(view, wiring, declaration, hook)
    judge = husky.judge if declaration.manager == "husky" else shims.judge
    return judge(wiring, declaration, hook)


def _is_checked_out(wiring: Wiring, declaration: Declaration, hook: str) -> bool:
    """A hook with no config beside it fails every commit, and a commit under review is not the clone's fault."""
    path = wiring.clone / declaration.file(hook)
    if declaration.is_config:
        return hook in configured(declaration.manager, declaration.path, content(path)).hooks
    return path.is_file()


def _repair(wiring: Wiring, declaration: Declaration, hook: str, fault: Fault) -> HookRepair:
    """The steps name the code that will run, so that an approval is void once that changes."""
    switched_on = declaration.hooks if declaration.manager == "husky" else [hook]
    code = [wiring.clone / declaration.file(each) for each in switched_on]
    steps = (*(("expect", str(path), fingerprint(path)) for path in code), *fault.steps)
    approval = None if fault.was_installed else f"the {hook} hook was never installed, as far as the desk can tell"
    if fault.caution:
        approval = f"the {hook} hook can be installed, but {fault.caution}"
    return HookRepair(declaration.file(hook), fault.action, steps, approval)


def _witness(view: CommitView, wiring: Wiring, declaration: Declaration, hook: str) -> Path | None:
    """A mark that the hook was seen to run, since a deleted one leaves no trace. Without it the owner is asked."""
    key = ascii((str(wiring.common), wiring.common.stat().st_ino, declaration.path, hook))
    return view.home.work / "hooks" / hashlib.sha256(key.encode()).hexdigest()[:32] if view.home else None
