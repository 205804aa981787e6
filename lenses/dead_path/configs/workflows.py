"""Finds the paths in GitHub workflows: path filters, local actions and workflows, and the files that steps need."""

import re
from collections.abc import Iterator
from posixpath import basename, normpath

from msgspec.structs import replace

from lenses.dead_path.configs import globs, shell
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, LocatedString, config_parser, is_literal
from lenses.dead_path.configs.trees import load_yaml, strings_at, values_at, walk_strings

_PATH_INPUTS = (
    "with.python-version-file|node-version-file|go-version-file|cache-dependency-path|config-file|dockerfile"
    "|manifest-path|working-directory"
)
_LISTED_PATH = re.compile(r"""^ *- (["']?)(?P<path>[\w.][\w./-]*)\1 *$""", re.MULTILINE)
_DEFAULT_FOLDER = "defaults.run.working-directory"
_OWN_REF = re.compile(r"\$\{\{\s*github\.(sha|ref|ref_name|head_ref|event\.pull_request\.head\.(sha|ref))\s*\}\}")
_CHANGES_CHECKOUT = re.compile(
    r"\bgit\b.*\s(checkout|switch|reset|pull|merge|apply|am|restore|worktree)\b|\bgh pr checkout"
)
# Two ways in which a step brings in files without naming them.
_UNPACKS_FILES = re.compile(
    r"download|\b(unzip|tar +-?\w*x\w*|7z +[xe]|clone|rsync|cookiecutter|copier)\b", re.IGNORECASE
)
_COPIES_FILES_HERE = re.compile(r"\b(cp|mv) .*\s\.\/?\s*$", re.MULTILINE)


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    workflow = load_yaml(source)
    for glob in strings_at(workflow, "on.*.paths|paths-ignore"):
        yield from globs.glob_mentions(glob, globs.ACTIONS)
    for job in values_at(workflow, "jobs.*"):
        for called in strings_at(job, "uses"):
            if called.startswith("./") and is_literal(called):
                yield called.mention(Proof.NONE, kind="file", required=True)
        for step in values_at(job, "steps"):
            yield from _filter_mentions(step)
        yield from _StepFollower(workflow, job).mentions()


def _filter_mentions(step: object) -> Iterator[Mention]:
    """Yield the plain paths that a `paths-filter` step lists, in the YAML that its `filters` holds as text."""
    if any("/paths-filter@" in action for action in strings_at(step, "uses")):
        for filters in strings_at(step, "with.filters"):
            for item in _LISTED_PATH.finditer(filters):
                yield filters.mention(Proof.TRACKED, item.start("path"), item["path"])


class _StepFollower:
    """Follows one job's steps in order, since each may change what the next finds in the workspace."""

    def __init__(self, workflow: object, job: object) -> None:
        self._steps = values_at(job, "steps")
        self._default_folders = strings_at(job, _DEFAULT_FOLDER) or strings_at(workflow, _DEFAULT_FOLDER)
        # A workflow that is called checks out its caller's repository.
        self._is_reusable = any("workflow_call" in triggers for triggers in values_at(workflow, "on"))
        self._is_checked_out = False  # The workspace holds the commit that is scanned.
        self._may_have_built = False  # An earlier step may have made files.
        self._earlier_commands = ""  # The actions and scripts of the earlier steps.
        # All that the job has said so far that may name a path, and so may have made or tested it.
        settings = values_at(workflow, "env") + values_at(job, "env|if|strategy")
        self._earlier_text = "\n".join(text for _, text in walk_strings(settings))

    def mentions(self) -> Iterator[Mention]:
        """Yield the paths that the steps need to find in the checkout."""
        for step in self._steps:
            conditions = strings_at(step, "if")
            self._earlier_text += "\n".join(["", *conditions, ""])
            is_optional = "false" in conditions or "true" in strings_at(step, "continue-on-error")
            mentions = list(self._step_mentions(step)) if self._is_checked_out and not is_optional else []
            yield from mentions
            self._record_effects(step, mentions)

    def _step_mentions(self, step: object) -> Iterator[Mention]:
        for action in strings_at(step, "uses"):
            if action.startswith("./"):
                mention = action.mention(self._proof_for_source(), kind="folder", doubt_if_unproven=True)
                yield from self._if_needed_from_checkout(mention)
        for value in strings_at(step, _PATH_INPUTS):
            yield from self._input_mentions(
                value, Proof.MOVED_OR_TYPO if self._may_have_built else Proof.TRACKED_OR_TYPO
            )
        for value in strings_at(step, "with.add-paths"):
            yield from self._input_mentions(value, Proof.TRACKED)
        for script in strings_at(step, "run"):
            folders = strings_at(step, "working-directory") or self._default_folders
            yield from self._script_mentions(script, folders[0] if folders else None)

    def _input_mentions(self, value: LocatedString, proof: Proof) -> Iterator[Mention]:
        """Yield the paths in an action's input, one on each line. One of several may be removed."""
        is_only_path = "\n" not in value.strip()
        for line in re.finditer(r"\S.*", value):
            mention = value.mention(proof, line.start(), line[0].rstrip())
            for needed in self._if_needed_from_checkout(mention):
                yield replace(needed, required=is_only_path)

    def _script_mentions(self, script: LocatedString, folder: LocatedString | None) -> Iterator[Mention]:
        """Yield the working directory of a `run` step, and the files that its script needs."""
        if folder:
            proof = Proof.MOVED_OR_TYPO if self._may_have_built else Proof.NONE
            yield from self._if_needed_from_checkout(folder.mention(proof, kind="folder"))
            if not is_literal(folder):
                return
        # Paths are blanked as they are met: a command that needs a path has not made it.
        blanked = str(script)
        for (path, index), is_script, kind, is_guess in shell.needs_and_guesses(script):
            if is_guess:
                guess = script.mention(Proof.MOVED, index, path, kind=kind, folder=str(folder or ""), is_guess=True)
                yield from self._if_needed_from_checkout(guess, script_so_far=blanked[:index])
                continue
            blanked = blanked[:index] + " " * len(path) + blanked[index + len(path) :]
            if not is_script:
                proof = Proof.MOVED_OR_TYPO
            elif re.search(r"[\n;&|]", script[:index].strip()):
                proof = Proof.TRACKED_OR_TYPO  # An earlier command of this script may have made it.
            else:
                proof = self._proof_for_source()
            mention = script.mention(
                proof, index, path, kind=kind, folder=str(folder or ""), doubt_if_unproven=is_script
            )
            yield from self._if_needed_from_checkout(mention, script_so_far=blanked[:index])

    def _proof_for_source(self) -> Proof:
        """Return the proof that a script or a local action needs: none, until a step has run that may make one."""
        return Proof.TRACKED_OR_TYPO if self._may_have_built else Proof.NONE

    def _if_needed_from_checkout(self, mention: Mention, script_so_far: str = "") -> Iterator[Mention]:
        """Yield the mention as a required one, unless something before it may have made or tested its path.

        It needs a stronger proof where files may have come from elsewhere.
        """
        if not is_literal(mention.path) or _CHANGES_CHECKOUT.search(script_so_far):
            return
        path = normpath(f"{mention.folder or '.'}/{mention.path}")
        if _names_path_or_parent(f"{self._earlier_text}\n{script_so_far}", path):
            return
        commands = f"{self._earlier_commands}\n{script_so_far}"
        if _UNPACKS_FILES.search(commands) or _COPIES_FILES_HERE.search(commands):
            if "/" not in path:
                return
            mention = replace(mention, proof=Proof.MOVED, doubt_if_unproven=False)
        elif self._is_reusable:
            mention = replace(mention, proof=max(mention.proof, Proof.TRACKED), doubt_if_unproven=False)
        yield replace(mention, required=True)

    def _record_effects(self, step: object, needed: list[Mention]) -> None:
        """Note what a step may do to the workspace. The paths that it `needed` do not count as made by it."""
        action = "".join(strings_at(step, "uses"))
        if action.startswith("actions/checkout@"):
            self._record_checkout(step)
            return
        script = "\n".join(strings_at(step, "run"))
        if _CHANGES_CHECKOUT.search(script):
            self._is_checked_out = False
        if script or not action.startswith("actions/setup-"):
            self._may_have_built = True
        self._earlier_commands += f"\n{action}\n{script}"
        text = "\n".join(["", script, *strings_at(step, "with|env.*")])
        for mention in needed:
            if not mention.is_guess:
                text = text.replace(mention.written, " ", 1)
        self._earlier_text += text

    def _record_checkout(self, step: object) -> None:
        folders = strings_at(step, "with.path")
        if set(folders) <= {".", "./"}:
            is_own_ref = all(_OWN_REF.fullmatch(ref) for ref in strings_at(step, "with.ref"))
            self._is_checked_out = is_own_ref and not strings_at(step, "with.repository")
        self._earlier_text += "\n".join(["", *folders])
        if any("$" in folder for folder in folders):
            self._may_have_built = True


def _names_path_or_parent(text: str, path: str) -> bool:
    """Whether `text` has the last part of `path`, or a folder above it, as a whole word."""
    parents = [path[: slash.start()] for slash in re.finditer("/", path)]
    names = "|".join(re.escape(name) for name in (basename(path), *parents) if name in text)
    return bool(names and re.search(rf"(?<![\w.-])(?:{names})/?(?![\w/-])", text))
