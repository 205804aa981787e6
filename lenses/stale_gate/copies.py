"""A tracked folder of hooks, which the owner points git at, links to, or copies."""

import os

from lenses.readers.earlier_versions import blob_id, earlier_versions
from lenses.stale_gate.declared import Declaration
from lenses.stale_gate.fault import Fault, in_default_folder, not_executable
from lenses.stale_gate.shims import author
from lenses.stale_gate.wiring import Wiring, content, fingerprint, is_live, text, without_comments
from lenses.view import CommitView


def judge(view: CommitView, wiring: Wiring, declaration: Declaration, hook: str) -> Fault | None:
    file = declaration.file(hook)
    if wiring.looks_in(wiring.clone / declaration.path):
        return None if is_live(wiring.clone / file) else Fault(f"{file} is not executable")
    if not wiring.looks_in(wiring.default):
        there = wiring.folder / hook
        if file in wiring.code(hook) or (is_live(there) and content(there) == view.content(file)):
            return None
    return in_default_folder(wiring, _judge_copy(view, wiring, declaration, hook))


def _judge_copy(view: CommitView, wiring: Wiring, declaration: Declaration, hook: str) -> Fault | None:
    file, path = declaration.file(hook), wiring.default / hook
    copy, newest = content(path), view.content(file)
    if path.is_file() and copy in (newest, content(wiring.clone / file)):
        return None if is_live(path) else not_executable(path)
    steps = (("expect", str(path), fingerprint(path)), ("keep", str(path)), ("write", str(path), os.fsdecode(newest)))
    action, version = f"copy {file} into the hooks folder", blob_id(copy, like=view.commit)
    if path.is_file() and version in earlier_versions(view.git, view.commit, [file])[file]:
        return Fault("the installed copy is an older version", steps, action, True, version=version[:10])
    if f"{declaration.path}/" in without_comments(text(path)):  # A wrapper that calls the tracked script.
        return None if is_live(path) else not_executable(path)
    if other := author(text(path)):
        return Fault(f"{other} has taken its place")
    if path.is_file():
        return Fault("the installed hook differs", steps, action, caution="it is no version that was ever tracked")
    if b"dirname" in newest or b"${0%" in newest:
        return Fault(f"it is missing, and a copy may not find its neighbours: set core.hooksPath to {declaration.path}")
    return Fault("it links to nothing" if path.is_symlink() else "it is missing", steps, action)
