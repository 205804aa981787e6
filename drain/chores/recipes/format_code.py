"""The recipe `format`: run the formatters that the project has adopted."""

import re
import shlex
from collections.abc import Callable

from drain.chores.recipes.formatters import BY_SETTINGS, adopted
from drain.chores.recipes.formatters.hooks import CONFIG
from drain.chores.recipes.formatters.launch import Launcher
from drain.chores.recipes.interface import ChoreResult, ChoreSite
from drain.workspace.errors import StepFailed
from drain.workspace.scratch import Scratch
from fleet.ecosystems.formatters import GOFMT, GOFUMPT, RUSTFMT, Use
from lenses.readers.generated import has_generated_name, has_generated_notice
from lenses.readers.vendored import is_fixture, may_be_vendored
from lenses.readers.workflows import WORKFLOW
from lenses.view import CommitView

EVERY = "7d"
MOST_FILES = 30
MOST_LINES = 1000

_WRITTEN_BY_TOOLS_TOO = re.compile(r"(^|/)CHANGELOG\.md$|\.snap$")
_DIFF = "git diff --no-ext-diff"
_UNPINNED = "the project pins no version of it, and versions format differently"
_NEEDS_NIGHTLY = "unstable features are only available in nightly"


def fits(view: CommitView) -> bool:
    return bool(adopted(view))


def covering_bot(view: CommitView) -> str | None:
    hooks = view.text(CONFIG)
    has_hook = any(use.source == CONFIG for use in adopted(view))
    if has_hook and re.search(r"^ci:", hooks, re.MULTILINE) and not re.search(r"autofix_prs: *false", hooks):
        return "pre-commit.ci"
    workflows = "".join(view.text(path) for path in view.files if WORKFLOW.match(path))
    if "autofix-ci/action" in workflows:
        return "autofix.ci"
    return "pre-commit.ci" if has_hook and "pre-commit-ci/lite-action" in workflows else None


def missing_program(view: CommitView, is_installed: Callable[[str], bool]) -> str | None:
    """One formatter that cannot start fails the whole run."""
    choices = (use.formatter.launchers for use in adopted(view))
    return next((launchers[0] for launchers in choices if not any(map(is_installed, launchers))), None)


def run(site: ChoreSite) -> ChoreResult:
    scratch = Scratch(site)
    launcher = Launcher(scratch)
    programs = [(use, launcher.program(use)) for use in adopted(site.view)]
    runnable = [(use, program) for use, program in programs if program]
    notices = [f"{use.formatter.name} was not run: {_UNPINNED}" for use, program in programs if not program]
    _format_all(scratch, runnable)
    paths = [path for path in scratch.changed_paths() if _is_written_by_hand(site.view, path)]
    if not paths:
        return ChoreResult(notices=notices)
    uses = [use for use, _ in runnable]
    names = " and ".join(dict.fromkeys(use.formatter.name for use in uses))
    objection = _objection(scratch, runnable, paths)
    if objection:
        return ChoreResult(notices=[*notices, f"{names} {objection}, so nothing is offered"])
    lines = [f"{use.formatter.name}, following {use.source}" for use in uses]
    return ChoreResult(scratch.tree_with(paths), f"Format with {names}", list(dict.fromkeys(lines)), notices)


def _objection(scratch: Scratch, runnable: list[tuple[Use, str]], paths: list[str]) -> str | None:
    """Return why the changes to these files are the owner's to decide on, or None."""
    if _is_too_large(scratch, paths):
        return f"would change over {MOST_FILES} files or {MOST_LINES} lines"
    for use, _ in runnable:
        if use.source == BY_SETTINGS and _changes_most(scratch.view, use, paths):
            return "has settings, but no command runs it and most files do not follow it"
    settled = scratch.output(_DIFF)
    if _format_all(scratch, runnable) != {settled}:
        return "changes the code again on a second run"
    return None


def _changes_most(view: CommitView, use: Use, changed: list[str]) -> bool:
    own = {path for path in view.files if path.endswith(use.formatter.suffixes) and _is_own(view, path)}
    return 2 * len(own.intersection(changed)) > len(own)


def _format_all(scratch: Scratch, runnable: list[tuple[Use, str]]) -> set[str]:
    """Run each formatter in turn, and return the diffs that were there after each."""
    diffs = set()
    for use, program in runnable:
        _format(scratch, use, program)
        diffs.add(scratch.output(_DIFF))
    return diffs


def _format(scratch: Scratch, use: Use, program: str) -> None:
    view = scratch.view
    files = use.files
    if use.formatter in (GOFMT, GOFUMPT):
        files = [path for path, file in view.files.items() if file.regular and path.endswith(".go")]
    command = " ".join([program, *use.formatter.write, *use.arguments])
    if files is not None:
        paths = [f"./{path}" for path in files if _is_own(view, path)]
        scratch.require(scratch.xargs(command, paths))
        return
    in_folder = f"cd ./{shlex.quote(use.folder)} && {command}"
    if use.formatter is not RUSTFMT:
        scratch.require(in_folder)
    elif _NEEDS_NIGHTLY in scratch.site.require(in_folder, scratch.checkout).tail:
        raise StepFailed("rustfmt's settings need a nightly toolchain, and the project pins none")


def _is_own(view: CommitView, path: str) -> bool:
    """Whether a path is none of a lock, a vendored file, a test's input and a generated file, going by its name."""
    if may_be_vendored(path) or is_fixture(path) or has_generated_name(path) or _WRITTEN_BY_TOOLS_TOO.search(path):
        return False
    return not any(view.patterns.marked(path, mark) for mark in ("linguist-generated", "linguist-vendored"))


def _is_written_by_hand(view: CommitView, path: str) -> bool:
    return _is_own(view, path) and not has_generated_notice(view.text(path))


def _is_too_large(scratch: Scratch, paths: list[str]) -> bool:
    if len(paths) > MOST_FILES:
        return True
    counts = scratch.output(scratch.xargs("git --literal-pathspecs diff --numstat --", paths))
    numbers = [word for line in counts.splitlines() for word in line.split()[:2] if word.isdigit()]
    return sum(map(int, numbers)) > MOST_LINES
