"""Every parser that the lenses have, with what must hold of its answer to any bytes."""

import os
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet.config.settings import Project
from fleet.errors import BadInput, DeskError
from fleet.files import printable
from fleet.git.command import Git
from fleet.process.runner import JobResult
from fleet.secrets.mask import Mask
from lenses import ci_only_test, risk
from lenses.advisory import bots, manifests, records
from lenses.advisory.formats import FORMATS
from lenses.advisory.formats.requirements import with_pins
from lenses.advisory.model import LockContents, LockedPackage, LockFile
from lenses.ci_only_test.survey import CiSurvey
from lenses.contract import apply_edits
from lenses.custom import parse, silencing
from lenses.custom.running import ProgramOutput
from lenses.dead_anchor import outline, slugs
from lenses.dead_anchor.audience import Audience
from lenses.dead_anchor.findings import _parse_with_anchors
from lenses.dead_path import documents, headings
from lenses.dead_path.configs.config_path import ConfigPath
from lenses.dead_path.configs.formats import format_of
from lenses.dead_path.configs.repair import build_config_repair as config_repair
from lenses.dead_path.reference import PathForm
from lenses.dead_path.repair import BrokenLink, build_link_repair
from lenses.model import Finding
from lenses.pack_drift import answers
from lenses.stale_gate.declared import parse_config
from lenses.target import Target
from lenses.view import CommitView, TreeEntry
from tests.lenses.fuzz import samples
from tests.lenses.fuzz.samples import Sample

CI = ".github/workflows/ci.yml"
TESTS = dict.fromkeys(["tests/unit/test_a.py", "tests/slow/test_b.py", "a.py", "b.py"], b"")


class Parser(NamedTuple):
    """`read` gives what it made of a file, without byte offsets. It asserts that this points at what it claims."""

    file: str
    sample: Sample
    read: Callable[[str, bytes], object]
    raises: tuple[type[Exception], ...] = (BadInput,)


class Files(CommitView):
    """A commit that is in no repository, which spares each example its git processes."""

    def __init__(self, contents, check=None):
        super().__init__(Target(Project(path="/checkout", check=check), Git(Path("/checkout")), "0" * 40))
        self._held = contents
        self.files = {path: TreeEntry("100644", path) for path in contents}

    def read(self, paths):
        return ((path, self._held[path]) for path in list(paths))


def line_at(data, offset):
    return data.count(b"\n", 0, offset) + 1


def has_line(data, line):
    return 0 <= line <= len(data.decode(errors="replace").splitlines()) + 1


def document(file, data):
    found = documents.parser_for(file)(data)
    for each in found.references[:20]:
        assert data[each.start : each.end] == os.fsencode(each.written)
        assert each.line == line_at(data, each.start)
    for each in [each for each in found.references if each.path and "\\" not in each.written][:3]:
        if edit := build_link_repair(
            BrokenLink(file, [each], None, PathForm("")), "new/a b.md" if each.is_url else "new/a.md"
        ):
            after = documents.parser_for(file)(apply_edits(data, [edit])).references
            assert edit.path in [PathForm("").target(other.path) for other in after if other.start == each.start]
            others = {other.written for other in found.references if other.end <= each.start or other.start >= each.end}
            assert others <= {other.written for other in after}
    return [(each.written, each.line, each.syntax) for each in found.references], found.page


def glance(_, data):
    """A document is parsed only if its glance shows a doubt, so the glance may miss nothing."""
    urls = documents._skim(data)
    if urls is not None:
        assert {each.url for each in documents._parse_markdown(data).references if each.path} <= {
            url for url, _ in urls
        }
    return urls


def anchors(file, data):
    """The anchor that a repair would write for a heading is one that the page has, under each renderer."""
    page = outline.read_outline(data)
    assert [section.title for section in outline.read_sections(data)] == page.titles
    for renderers in [slugs.OLDER_FORGES, *slugs.BY_GENERATOR.values()]:
        audience = Audience(renderers)
        written = {audience.normalize(audience.anchor_of(page.titles, index)) for index in range(len(page.titles))}
        assert written <= audience.anchors(page)
    references = _parse_with_anchors(file, data).references
    for each in references:
        assert data[each.start : each.end] == os.fsencode(each.written)
        assert each.line == line_at(data, each.start)
    return page, [(each.url, each.line) for each in references]


def assert_parses(each, data):
    try:
        each.parse(data)
    except BadInput as error:
        raise AssertionError(f"the repair broke the file: {error}") from None


def config(file, data):
    each = format_of(file)
    found = each.parse(data)
    for mention in found.found[:20]:
        printable(mention.written + mention.folder)
        assert has_line(data, mention.line)
        if mention.start is not None:
            assert data.startswith(os.fsencode(mention.spelt or mention.path), mention.start)
            assert mention.line == line_at(data, mention.start)
    for mention in found.found[:2]:
        place = ConfigPath(file, each, mention)
        place.is_absent(Files(TESTS))
        if edit := config_repair([place], posixpath.join(place.start, "new", posixpath.basename(place.target) or "a")):
            assert_parses(each, apply_edits(data, [edit]))
    return [(mention.written, mention.line, mention.proof) for mention in found.found]


def followed_by(check):
    def read(file, data):
        followed = CiSurvey(Files({**TESTS, file: data}, check)).check
        printable(" ".join([*map(str, followed.unknowns), *(run.command for run in followed.runs)]))
        return [(run.command, run.context.folder, run.context.required) for run in followed.runs]

    return read


def seen_by(lens):
    def read(file, data):
        seen = list(lens.find(Files({**TESTS, "Makefile": b"check:\n\ttrue\n", file: data}, "make check")))
        for item in seen:
            printable(item.subject + item.message if isinstance(item, Finding) else item.reason)
            assert not isinstance(item, Finding) or has_line(data, item.line)
        return [(item.line, item.subject) for item in seen if isinstance(item, Finding)]

    return read


def letters(text):
    return "".join(filter(str.isalnum, text.lower()))


def lock(file, data):
    name = file.removesuffix(".txt")
    contents = FORMATS[name].parse(data)
    lines = data.decode("utf-8-sig", "replace").split("\n")
    for package in contents.packages[:20]:
        printable(package.name + package.version)
        if package.line and package.held != "replaced" and "\\" not in lines[package.line - 1]:
            assert letters(package.name) in letters(lines[package.line - 1]) or name == "package-lock.json"
    for package in [package for package in contents.packages if package.span][:2]:
        after = FORMATS[name].parse(with_pins(data, {(package.name, package.version): "99.0"}))
        changed = {
            (new.name, new.version)
            for old, new in zip(contents.packages, after.packages, strict=True)
            if old.version != new.version
        }
        assert changed == {(package.name, "99.0")}
    return [(package.name, package.version, package.line, package.needs) for package in contents.packages]


def wanted(file, data):
    names = [LockedPackage(name, "1", 1) for name in ("urllib3", "x.invalid/c")]
    format = "go.mod" if file.endswith(".go") else "uv.lock"
    return manifests.direct_dependencies(Files({file: data}), LockFile(format, format, LockContents(names), [file], []))


def bot(file, data):
    return bots.Bots(Files({file: data})).covering("web/a/package-lock.json", FORMATS["package-lock.json"]) or "none"


def advisory(_, data):
    verdict = records.find_flaws("PyPI", "1.26.4", [each for _, each in records.read_record(data, "PyPI")])
    assert not verdict or bool(verdict.fix) == bool(verdict.fixable)
    return verdict


def printed(_, data):
    seen = parse.parse_output(
        ProgramOutput("lint", data, JobResult("exit", 0, 0, ""), "/checkout", Mask([])), "own", Files(TESTS)
    )
    for item in seen:
        assert item.file is None or not f"/{item.file}/".startswith(("//", "/../", "/.git/"))
        assert not isinstance(item, Finding) or item.report or item.file in TESTS
    return seen


def hooks(manager):
    return lambda file, data: parse_config(manager, file, data).hooks


def patterns(file, data):
    view = Files({file: data})
    paths = ("build/a", "a.pyc", "docs/a/gen", "vendor/a", "a" * 40)
    return [path for path in paths if view.patterns.ignored(path) or view.patterns.marked(path, "linguist-vendored")]


def copier(file, data):
    found = answers.read_answers(Files({file: data}), file)
    return found.source, found.version


def suppressions(file, data):
    view = Files({file: data})
    assert silencing.describe_silencing(file, view.text(file), view.text(file)) is None
    return silencing.describe_silencing(file, "a", view.text(file))


PARSERS = {
    "markdown": Parser("a.md", samples.MARKDOWN, document),
    "mdx": Parser("a.mdx", samples.MARKDOWN, document),
    "glance": Parser("a.md", samples.PLAIN_MARKDOWN, glance),
    "headings": Parser("a.md", samples.PLAIN_MARKDOWN, lambda _, data: headings._anchor_keys(data)),
    "anchors": Parser("a.md", samples.ANCHORS, anchors),
    "html": Parser("a.html", samples.HTML, document),
    "rst": Parser("a.rst", samples.RST, document),
    "instructions": Parser("AGENTS.md", samples.INSTRUCTIONS, config),
    "guides": Parser("README.md", samples.INSTRUCTIONS, config),
    "nav": Parser("mkdocs.yml", samples.DEPENDABOT._replace(text="nav:\n  - Café:\n      - a/b.md\n"), config),
    "codeowners": Parser("CODEOWNERS", samples.CODEOWNERS, config),
    "workflow paths": Parser(CI, samples.WORKFLOW, config),
    "dependabot paths": Parser(".github/dependabot.yml", samples.DEPENDABOT, config),
    "labeler": Parser(".github/labeler.yml", samples.LABELER, config),
    "pre-commit paths": Parser(".pre-commit-config.yaml", samples.PRE_COMMIT, config),
    "pyproject paths": Parser("pyproject.toml", samples.PYPROJECT, config),
    "package.json paths": Parser("package.json", samples.PACKAGE, config),
    "cargo paths": Parser("Cargo.toml", samples.CARGO, config),
    "gitignore": Parser(".gitignore", samples.IGNORE, patterns),
    "gitattributes": Parser(".gitattributes", samples.IGNORE, patterns),
    "shell": Parser("run.sh", samples.SCRIPT, followed_by("./run.sh"), (DeskError,)),
    "make": Parser("Makefile", samples.MAKEFILE, followed_by("make check"), (DeskError,)),
    "just": Parser("justfile", samples.JUSTFILE, followed_by("just"), (DeskError,)),
    "tox.ini": Parser("tox.ini", samples.TOX, followed_by("tox"), (DeskError,)),
    "tox in toml": Parser("pyproject.toml", samples.PYPROJECT, followed_by("tox"), (DeskError,)),
    "nox": Parser("noxfile.py", samples.NOXFILE, followed_by("nox"), (DeskError,)),
    "npm scripts": Parser("package.json", samples.PACKAGE, followed_by("npm test"), (DeskError,)),
    "cargo crates": Parser("Cargo.toml", samples.CARGO, followed_by("cargo test"), (DeskError,)),
    "github tests": Parser(CI, samples.WORKFLOW, seen_by(ci_only_test)),
    "gitlab tests": Parser(".gitlab-ci.yml", samples.GITLAB, seen_by(ci_only_test)),
    "workflow risks": Parser(CI, samples.WORKFLOW, seen_by(risk)),
    "secrets": Parser(".env.key", samples.ENV, seen_by(risk)),
    "uv.lock": Parser("uv.lock", samples.UV_LOCK, lock),
    "poetry.lock": Parser("poetry.lock", samples.POETRY_LOCK, lock),
    "Cargo.lock": Parser("Cargo.lock", samples.CARGO_LOCK, lock),
    "requirements": Parser("requirements.txt", samples.REQUIREMENTS, lock),
    "package-lock.json": Parser("package-lock.json", samples.NPM_LOCK, lock),
    "pnpm-lock.yaml": Parser("pnpm-lock.yaml", samples.PNPM_LOCK, lock),
    "yarn.lock": Parser("yarn.lock", samples.YARN_LOCK, lock),
    "go.mod": Parser("go.mod", samples.GO_MOD, lock),
    "go imports": Parser("a.go", samples.GO_SOURCE, wanted),
    "manifest": Parser("pyproject.toml", samples.PYPROJECT, wanted, (DeskError,)),
    "dependabot": Parser(".github/dependabot.yml", samples.DEPENDABOT, bot),
    "renovate": Parser("renovate.json5", samples.RENOVATE, bot),
    "osv": Parser("A-1.json", samples.OSV, advisory, (msgspec.DecodeError, UnicodeDecodeError)),
    "pre-commit hooks": Parser(".pre-commit-config.yaml", samples.PRE_COMMIT, hooks("pre-commit")),
    "lefthook": Parser("lefthook.jsonc", samples.LEFTHOOK, hooks("lefthook")),
    "copier answers": Parser(".copier-answers.yml", samples.COPIER, copier),
    "sarif": Parser("stdout", samples.SARIF, printed, (DeskError,)),
    "scan json": Parser("stdout", samples.ANSWER, printed, (DeskError,)),
    "suppressions": Parser("a.py", samples.SUPPRESSIONS, suppressions),
}
