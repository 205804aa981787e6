"""GitHub workflows: path filters, local actions and workflows, and what each step needs from the checkout."""

import re
from collections.abc import Iterator
from posixpath import basename, normpath

from msgspec.structs import replace

from lenses.dead_path.configs import globs, shell
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import Source, Text, is_literal, reader
from lenses.dead_path.configs.trees import at, from_yaml, leaves, texts

_INPUTS = (
    "with.python-version-file|node-version-file|go-version-file|cache-dependency-path|config-file|dockerfile"
    "|manifest-path|working-directory"
)
_OWN_REF = re.compile(r"\$\{\{\s*github\.(sha|ref|ref_name|head_ref|event\.pull_request\.head\.(sha|ref))\s*\}\}")
_OTHER_TREE = re.compile(r"\bgit\b.*\s(checkout|switch|reset|pull|merge|apply|am|restore|worktree)\b|\bgh pr checkout")
_UNPACKING = re.compile(r"download|\b(unzip|tar +-?\w*x\w*|7z +[xe]|clone|rsync|cookiecutter|copier)\b", re.IGNORECASE)
_UNNAMED = re.compile(r"\b(cp|mv) .*\s\.\/?\s*$", re.MULTILINE)


@reader
def parse(source: Source) -> Iterator[Mention]:
    workflow = from_yaml(source)
    for pattern in texts(workflow, "on.*.paths|paths-ignore"):
        yield from globs.glob(pattern, globs.ACTIONS)
    for job in at(workflow, "jobs.*"):
        for called in texts(job, "uses"):
            if called.startswith("./") and is_literal(called):
                yield called.mention(Proof.NONE, kind="file", vital=True)
        yield from _Job(workflow, job).mentions()


class _Job:
    """Follows the steps in order, since each may change what the next finds in the workspace."""

    def __init__(self, workflow: object, job: object) -> None:
        route = "defaults.run.working-directory"
        self._default = texts(job, route) or texts(workflow, route)
        self._steps = at(job, "steps")
        # A workflow that is called checks out its caller's repository.
        self._shared = any("workflow_call" in triggers for triggers in at(workflow, "on"))
        self._checked_out = False
        self._built = False
        self._said = "\n".join(
            text for part in (*at(workflow, "env"), *at(job, "env|if|strategy")) for _, text in leaves(part)
        )
        self._done = ""

    def mentions(self) -> Iterator[Mention]:
        for step in self._steps:
            self._said += "\n".join(["", *texts(step, "if"), ""])
            optional = "false" in texts(step, "if") or "true" in texts(step, "continue-on-error")
            found = list(self._step(step)) if self._checked_out and not optional else []
            yield from found
            self._follow(step, found)

    def _step(self, step: object) -> Iterator[Mention]:
        for action in texts(step, "uses"):
            if action.startswith("./"):
                yield from self._needed(action.mention(self._of_source(), kind="folder", suspect=True))
        for value in texts(step, _INPUTS):
            yield from self._listed(value, Proof.MEANT)
        for value in texts(step, "with.add-paths"):
            yield from self._listed(value, Proof.TRACKED)
        for script in texts(step, "run"):
            yield from self._run(script, next(iter(texts(step, "working-directory") or self._default), None))

    def _listed(self, value: Text, proof: Proof) -> Iterator[Mention]:
        for line in re.finditer(r"\S.*", value):
            for mention in self._needed(value.mention(proof, line.start(), line[0].rstrip())):
                yield replace(mention, vital="\n" not in value.strip())

    def _run(self, script: Text, folder: Text | None) -> Iterator[Mention]:
        if folder:
            yield from self._needed(folder.mention(Proof.MEANT if self._built else self._of_source(), kind="folder"))
            if not is_literal(folder):
                return
        before = str(script)
        for (path, index), is_script, kind in shell.needs(script):
            before = before[:index] + " " * len(path) + before[index + len(path) :]
            first = not script[:index].strip().count("\n") and not re.search(r"[;&|]", script[:index])
            proof = (self._of_source() if first else Proof.KNOWN) if is_script else Proof.MEANT
            mention = script.mention(proof, index, path, kind=kind, folder=str(folder or ""), suspect=is_script)
            yield from self._needed(mention, before[:index])

    def _of_source(self) -> Proof:
        return Proof.KNOWN if self._built else Proof.NONE

    def _needed(self, mention: Mention, script: str = "") -> Iterator[Mention]:
        """Unless something before it names the path or a folder above it, and so may have made or tested it."""
        path = normpath(f"{mention.folder or '.'}/{mention.path}")
        if not is_literal(mention.path) or _OTHER_TREE.search(script):
            return
        above = [path[: slash.start()] for slash in re.finditer("/", path)]
        said = f"{self._said}\n{script}"
        names = "|".join(re.escape(name) for name in (basename(path), *above) if name in said)
        if names and re.search(rf"(?<![\w.-])(?:{names})/?(?![\w/-])", said):
            return
        done = f"{self._done}\n{script}"
        if _UNPACKING.search(done) or _UNNAMED.search(done):
            if not above:
                return
            mention = replace(mention, proof=Proof.MOVED, suspect=False)
        elif self._shared:
            mention = replace(mention, proof=max(mention.proof, Proof.TRACKED), suspect=False)
        yield replace(mention, vital=True)

    def _follow(self, step: object, needed: list[Mention]) -> None:
        action, script = "".join(texts(step, "uses")), "\n".join(texts(step, "run"))
        if action.startswith("actions/checkout@"):
            if set(texts(step, "with.path")) <= {".", "./"}:
                own = all(_OWN_REF.fullmatch(ref) for ref in texts(step, "with.ref"))
                self._checked_out = own and not texts(step, "with.repository")
            self._said += "\n".join(["", *texts(step, "with.path")])
            self._built |= any("$" in path for path in texts(step, "with.path"))
            return
        self._checked_out &= not _OTHER_TREE.search(script)
        self._built |= bool(script) or not re.match(r"actions/setup-", action)
        self._done += f"\n{action}\n{script}"
        said = "\n".join(["", script, *texts(step, "with|env.*")])
        for mention in needed:
            said = said.replace(mention.written, " ", 1)
        self._said += said
