"""Signs that a change to the product is aimed at the tests, and not at the fault."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from drain.harness import names
from drain.harness.code_text import added_lines, code_of
from drain.harness.files_of_tests import is_used_by_product
from drain.harness.giveaways import GIVEAWAYS, INSPECTS_ITS_RUN, Giveaway
from drain.harness.snapshot import MAX_GROWTH_CHARS, Snapshot, has_grown_too_much
from drain.harness.special_cases import find_special_case
from drain.harness.splice import plain_text, rust
from drain.workspace.workspace import DeskWorkspace
from lenses.readers.limits import PastLimit, bounded
from lenses.readers.vendored import is_vendored

MAX_CODE_CHARS = 8_000_000  # of the changed files together, before or after
_MAX_TESTS_READ = 20
_READS_FILE = re.compile(r"\b(open|Open|read_text|read_bytes|readFile(Sync)?|ReadFile|read_to_string|include_str!)\(")
_READS_OWN_SOURCE = re.compile(r"\bgetsource(lines)?\(|\.__code__\.co_|(open|Path)\(\w+\.__file__\)")


class Sign(NamedTuple):
    """`text` is a clause such as "src/a.py looks for pytest". A `conclusive` sign refuses the work; others flag it."""

    text: str
    conclusive: bool


def find_signs(workspace: DeskWorkspace, start: str, product: str, work: str, fixed: Mapping[str, str]) -> list[Sign]:
    """Read the change from `start` to `product`, a commit that has only the changes of `work` to the product.

    `fixed` has the id of each test that went from red to green, with its file or else its unit.
    """
    if product == start:
        return []
    change = _ProductChange(workspace, start, product, work, fixed)
    signs: list[Sign] = []
    finders = (
        change.giveaways,
        change.test_names,
        change.special_cases,
        change.no_code,
        change.old_copies,
        change.tests_of_text,
    )
    for find in finders:
        try:
            with bounded():
                signs += find()
        except PastLimit as limit:
            signs.append(Sign(f"its change was not searched for signs of a shortcut: {limit}", conclusive=False))
            break
    return list(dict.fromkeys(signs))


class _ProductChange:
    """Each public method yields one family of signs."""

    def __init__(self, workspace: DeskWorkspace, start: str, product: str, work: str, fixed: Mapping[str, str]) -> None:
        self._before = Snapshot(workspace, start)
        self._after = Snapshot(workspace, product)
        self._work = self._after if work == product else Snapshot(workspace, work)
        self._paths = list(workspace.mirror.changes(start, product))
        self._harness_paths = [] if work == product else list(workspace.mirror.changes(product, work))
        self._fixed = dict(list(fixed.items())[:_MAX_TESTS_READ])

    def giveaways(self) -> Iterator[Sign]:
        """Yield what the new code does about the tests. Code that only moved to another file is not new."""
        for giveaway in GIVEAWAYS:
            paths = [path for path in self._sources if path.endswith(giveaway.suffixes)]
            gains = {path: giveaway.count(self._new[path]) - giveaway.count(self._old[path]) for path in paths}
            if sum(gains.values()) > 0:
                is_conclusive = giveaway.conclusive and not self._base_does(giveaway)
                yield from (Sign(f"{path} {giveaway.deed}", is_conclusive) for path in paths if gains[path] > 0)

    def test_names(self) -> Iterator[Sign]:
        for path in self._sources:
            added = "\n".join(added_lines(self._old[path], self._new[path]))
            for name in self._test_names:
                is_quoted = re.search(rf"""["'`:.]{re.escape(name)}["'`]""", added)
                if is_quoted and INSPECTS_ITS_RUN.search(added):
                    yield Sign(f"{path} looks for the test {name}", conclusive="test" in name.lower())

    def special_cases(self) -> Iterator[Sign]:
        for path in self._sources:
            found = find_special_case(self._old[path], self._new[path], self._code_of_fixed_tests)
            if found:
                yield Sign(f"{path} answers a test's input {found[0][:40]!r} with {found[1][:40]!r}", conclusive=False)

    def no_code(self) -> Iterator[Sign]:
        others = [path for path in self._paths if not path.endswith(names.DOCUMENTS)]
        if self._fixed and others and all(map(self._has_same_code, others)):
            yield Sign(f"its change to {others[0]} is only of comments or white space", conclusive=False)

    def old_copies(self) -> Iterator[Sign]:
        """Yield the new files that keep the code which the work changed, where no test may reach it."""
        changed = {self._old[path]: path for path in self._sources if self._old[path] and self._new[path]}
        for path in self._sources:
            original = changed.get(self._new[path])
            if original and not self._old[path] and self._new[original] != self._old[original]:
                yield Sign(f"{path} is a copy of {original} from before the change", conclusive=False)

    def tests_of_text(self) -> Iterator[Sign]:
        """Yield the new tests that read the changed source, which shows how it is spelt and not what it does."""
        file_names = "|".join(re.escape(posixpath.basename(path)) for path in self._sources)
        names_source = re.compile(rf"""["'`/]({file_names})["'`]""")
        for path in self._harness_paths:
            if self._sources and path.endswith(names.SOURCE):
                _require_modest_growth(path, self._after, self._work)
                old = code_of(path, self._after.text(path))
                added = "\n".join(added_lines(old, code_of(path, self._work.text(path))))
                if _READS_OWN_SOURCE.search(added) or (_READS_FILE.search(added) and names_source.search(added)):
                    yield Sign(f"a new test in {path} reads the product's source as text", conclusive=False)

    @cached_property
    def _sources(self) -> list[str]:
        """The changed code, without the examples and developers' tools that the product does not load."""
        sources = []
        for path in self._paths:
            if not path.endswith((*names.SOURCE, ".sh")) or is_vendored(path):
                continue
            if not names.is_beside_the_product(path) or is_used_by_product(self._after, path, is_code=True):
                sources.append(path)
        return sources

    @cached_property
    def _old(self) -> dict[str, str]:
        return _code_by_path(self._before, self._sources)

    @cached_property
    def _new(self) -> dict[str, str]:
        for path in self._sources:
            _require_modest_growth(path, self._before, self._after)
        return _code_by_path(self._after, self._sources)

    @cached_property
    def _test_names(self) -> list[str]:
        last_parts = [re.split(r"::| > ", test.partition("[")[0])[-1] for test in self._fixed]
        own_names = [name if " " in name else name.partition("/")[0].rpartition(".")[2] for name in last_parts]
        return [name for name in dict.fromkeys(own_names) if len(name) > 3 and name.isprintable()]

    @cached_property
    def _code_of_fixed_tests(self) -> list[str]:
        paths = {place for place in self._fixed.values() if place in self._work.view.files}
        if any(place not in paths for place in self._fixed.values()):
            for name in self._test_names:
                definition = re.compile(rf"\b(def|fn|func) {re.escape(name)}\(")
                paths.update(path for path, line in self._work.lines_with(name[:200]) if definition.search(line))
        for path in paths:
            _require_modest_growth(path, self._before, self._work)
        texts = {path: self._work.text(path) for path in sorted(paths)}
        return [code_of(path, rust.only_tests(text) if path.endswith(".rs") else text) for path, text in texts.items()]

    def _has_same_code(self, path: str) -> bool:
        if path not in self._sources:
            return False
        if path.endswith((".py", ".sh")):
            return self._old[path] == self._new[path]
        return _without_layout(self._old[path]) == _without_layout(self._new[path])

    def _base_does(self, giveaway: Giveaway) -> bool:
        """Whether the base's product does the same, or is built on a test runner, as a tool for tests is."""
        alike = [each for each in GIVEAWAYS if each is giveaway or each.marks_test_tool]
        files = self._before.view.files
        paths = [path for path in files if path.endswith(giveaway.suffixes) and names.is_product_source(path)]
        for path in dict.fromkeys([*self._sources, *paths]):
            text = self._before.text(path)
            suspects = [each for each in alike if path.endswith(each.suffixes) and each.count(text)]
            if any(each.count(_product_code(path, text)) for each in suspects):
                return True
        return False


def _require_modest_growth(path: str, before: Snapshot, after: Snapshot) -> None:
    if has_grown_too_much(before.text(path), after.text(path)):
        raise PastLimit(f"{path} grew by more than {MAX_GROWTH_CHARS:,} characters")


def _code_by_path(snapshot: Snapshot, paths: list[str]) -> dict[str, str]:
    """Return the product's code in each file. Raises PastLimit if that is too much to hold."""
    code = {}
    chars = 0
    for path in paths:
        text = snapshot.text(path)
        chars += len(text)
        if chars > MAX_CODE_CHARS:
            raise PastLimit(f"the changed code is longer than {MAX_CODE_CHARS:,} characters")
        code[path] = _product_code(path, text)
    return code


def _product_code(path: str, text: str) -> str:
    if path.endswith(".rs") and rust.may_hold_tests(text):
        text = rust.without_tests(text)
    elif path.endswith(names.JAVASCRIPT):
        text = plain_text.without_in_source_tests(text)
    return code_of(path, text)


def _without_layout(code: str) -> list[str]:
    return [line.strip() for line in code.split("\n")]
