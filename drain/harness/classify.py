"""Deciding, for each changed file, which kinds of change it holds."""

import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from drain.harness import names
from drain.harness.files_of_tests import is_test_file
from drain.harness.model import CannotSplice, Kind, Kinds, Splice
from drain.harness.route import Route
from drain.harness.settings_files import SettingsFiles
from drain.harness.snapshot import Snapshot, has_grown_too_much
from drain.harness.splice import manifests, plain_text, python, rust
from lenses.readers.limits import PastLimit, bounded
from lenses.readers.vendored import is_fixture
from lenses.view import UnreadableFile

_MAKEFILE = re.compile(r"(GNUm|[Mm])akefile(\.\w+)?|.+\.(mk|make)")
_REQUIREMENTS = re.compile(r"(^|/)(go\.(mod|sum)|[^/]*requirements[^/]*\.txt|requirements/[^/]+\.txt)$")
_RUNS_DOCTESTS = re.compile(r"--doctest|-m doctest|\bdoctest\.(test|Doc)|\bxdoctest|\b[sS]ybil\b")
_RUNS_DOCUMENTS = re.compile(r"doctest-glob|-m doctest|doctest\.(testfile|DocFile)|\b[sS]ybil\b")
_FENCED_RUST = re.compile(r"^```(?:rust.*)?\n(?s:.*?)^```", re.MULTILINE)


class FileChange(NamedTuple):
    """The kinds of change in one file. `splice` builds it with only some of them, if there are several."""

    kinds: Kinds
    splice: Splice | None = None


class Classifier:
    """Sorts the files of the work. What a file is on the base counts, so that no work can reclassify it."""

    def __init__(self, before: Snapshot, after: Snapshot, commands: Sequence[str], named: Collection[str]) -> None:
        self._before = before
        self._after = after
        self._commands = commands
        self._named = named

    def change_of(self, path: str) -> FileChange:
        kind = self._whole_kind(path)
        if kind:
            return FileChange(frozenset({kind}))
        try:
            with bounded():
                splice = self._splice(path)
                kinds = _changed_kinds(splice) if splice else frozenset()
        except (CannotSplice, PastLimit, UnreadableFile):
            return FileChange(frozenset({self._safe_kind(path)}))
        usual = Kind.TESTS if path.endswith("conftest.py") else Kind.PRODUCT
        return FileChange(kinds or frozenset({usual}), splice)

    def is_harness(self, path: str) -> bool:
        """Whether the file as a whole serves the tests, changed or not."""
        return bool(self._whole_kind(path)) or path.endswith("conftest.py") or self._is_makefile_in_use(path)

    def _whole_kind(self, path: str) -> Kind | None:
        """Return the kind of a file that is harness throughout. None for the product, and for a mixed file."""
        name = posixpath.basename(path)
        is_test = is_test_file(self._before if self._before.has(path) else self._after, path)
        if is_test and is_fixture(path) and name != "conftest.py":
            return Kind.TESTS
        if self._settings.has(path):
            return Kind.SETTINGS
        if name in ("conftest.py", "pyproject.toml", "package.json", "Cargo.toml", "setup.cfg"):
            return Kind.TESTS if is_test and name != "conftest.py" else None
        if self._is_makefile_in_use(path):
            return None if self._before.has(path) and self._after.has(path) and not is_test else Kind.SETTINGS
        if not is_test and self._holds_own_tests(path):
            return None
        if path in self._route.scripts:
            return self._route.scripts[path]
        if is_test or path in self._named or self._changes_examples_that_run(path):
            return Kind.TESTS
        if not self._before.has(path):
            return self._new_route.scripts.get(path)
        return None

    @cached_property
    def _route(self) -> Route:
        return Route(self._before, self._commands)

    @cached_property
    def _new_route(self) -> Route:
        return Route(self._after, self._commands)

    @cached_property
    def _settings(self) -> SettingsFiles:
        return SettingsFiles(self._before, self._after, self._route)

    def _holds_own_tests(self, path: str) -> bool:
        """Whether a runner is pointed at a Python module for the doctests or the few tests among its code."""
        if not path.endswith(".py") or path not in self._route.run_as_tests | self._route.words:
            return False
        text = self._before.text(path)
        if python.examples(text) and self._is_mentioned(_RUNS_DOCTESTS):
            return True
        return python.has_test_definitions(text) and not python.is_mostly_tests(text)

    def _is_makefile_in_use(self, path: str) -> bool:
        if not self._route.calls("make", "gmake"):
            return False
        name = posixpath.basename(path)
        if _MAKEFILE.fullmatch(name):
            return True
        includes = re.findall(r"^[-s]?include (.*)", self._before.text("Makefile"), re.MULTILINE)
        return path in " ".join(includes).split()

    def _splice(self, path: str) -> Splice | None:
        name = posixpath.basename(path)
        splicers: dict[str, Callable[[str, str], Splice]] = {
            "conftest.py": python.splice_conftest,
            "pyproject.toml": manifests.splice_pyproject,
            "Cargo.toml": manifests.splice_cargo,
            "package.json": partial(manifests.splice_package, words=self._route.words),
            "setup.cfg": plain_text.splice_setup_cfg,
        }
        is_makefile = self._is_makefile_in_use(path)
        if not (name in splicers or is_makefile or _REQUIREMENTS.search(path) or path.endswith(names.SOURCE)):
            return None
        before = self._before.exact_text(path)
        after = self._after.exact_text(path)
        if has_grown_too_much(before, after):
            if path.endswith(names.SOURCE) and name not in splicers:
                return None  # The search for signs flags it.
            raise CannotSplice
        if name in splicers:
            return splicers[name](before, after)
        if is_makefile:
            if not self._route.is_followed or name != "Makefile":
                raise CannotSplice
            return plain_text.splice_makefile(before, after, self._route.words)
        if _REQUIREMENTS.search(path):
            return plain_text.splice_requirements(before, after, may_be_for_tests=path != "requirements.txt")
        if path.endswith(".rs") and rust.may_hold_tests(before + after):
            return rust.splice(before, after)
        if self._holds_own_tests(path) and python.has_test_definitions(before):
            return python.splice_test_definitions(before, after)
        if path.endswith(".py") and python.examples(before) != python.examples(after):
            return python.splice_doctests(before, after) if self._is_mentioned(_RUNS_DOCTESTS) else None
        if path.endswith(names.JAVASCRIPT) and "import.meta.vitest" in before + after:
            return plain_text.splice_in_source_tests(before, after)
        return None

    def _safe_kind(self, path: str) -> Kind:
        """Return the kind of a file that cannot be spliced. It is harness, unless it is code too large to read."""
        name = posixpath.basename(path)
        if path.endswith(names.SOURCE) and name != "conftest.py":
            is_too_large = not self._before.text(path) and not self._after.text(path)
            return Kind.PRODUCT if is_too_large else Kind.TESTS
        return Kind.SETTINGS

    def _is_mentioned(self, pattern: re.Pattern[str]) -> bool:
        """Whether the commands or the base's files, other than documents, turn on a way of running doctests."""
        found = [*self._before.lines_with("doctest"), *self._before.lines_with("ybil")]
        lines = [line for path, line in found if not path.endswith(names.DOCUMENTS)]
        return any(map(pattern.search, [*self._route.commands, *lines]))

    def _changes_examples_that_run(self, path: str) -> bool:
        """Whether the examples of a document are run as tests, and the work changed them."""
        if not path.endswith(names.DOCUMENTS):
            return False
        before = self._before.text(path)
        after = self._after.text(path)
        if python.examples(before) != python.examples(after):
            return self._is_mentioned(_RUNS_DOCUMENTS)
        if _FENCED_RUST.findall(before) == _FENCED_RUST.findall(after) or not self._before.has("Cargo.toml"):
            return False
        uses = self._before.lines_with(posixpath.basename(path))
        return any(re.search(r"doc\s*=\s*include_str!|doctest!", line) for _, line in uses)


def _changed_kinds(splice: Splice) -> Kinds:
    """Return the kinds that change more than blank lines."""

    def content(kinds: Kinds) -> list[str]:
        return [line for line in splice(kinds).split("\n") if line.strip()]

    unchanged = content(frozenset())
    return frozenset(kind for kind in Kind if content(frozenset({kind})) != unchanged)
