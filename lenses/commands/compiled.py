"""Test programs that a script compiles and then starts."""

import posixpath
import re
from typing import NamedTuple

from fleet.shell.arguments import split_arguments
from lenses.commands.model import CallContext
from lenses.commands.project_files import ProjectFiles
from lenses.commands.suites import Suite

FAMILY = "compiled"

_COMPILER = re.compile(r"(cc|c\+\+|gcc|g\+\+|clang|clang\+\+|gfortran|rustc)(-\d+)?")
_VALUE_FLAGS = "-o -I -L -l -D -U -x -include -isystem -MF -MT --edition --cfg".split()
_TEST_SOURCE = re.compile(r"(^|[/_.-])(unit|run)?(tests?|specs?)[/_.-]", re.IGNORECASE)
# Flags with which the same source checks something else.
_VARIANT_FLAG = re.compile(r"-fsanitize=.+|-D.+|-m32")


class _Built(NamedTuple):
    """What went into a program or an object file."""

    inputs: frozenset[str]
    variants: frozenset[str]


def is_compiler(program: str) -> bool:
    return bool(_COMPILER.fullmatch(program))


class CompiledFiles:
    """The files that the compilers have made so far."""

    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._built: dict[str, _Built] = {}

    def add(self, words: list[str], context: CallContext) -> None:
        """Record what a compiler's command makes."""
        given = split_arguments(words[1:], _VALUE_FLAGS)
        variants = frozenset(filter(_VARIANT_FLAG.fullmatch, words))
        paths = [context.path(word) for word in given.operands]
        if given.has("-c") and not given.has("-o"):
            for path in paths:
                stem, _ = posixpath.splitext(posixpath.basename(path))
                self._built[context.path(f"{stem}.o")] = _Built(frozenset({path}), variants)
            return
        inputs: set[str] = set()
        for path in paths:
            part = self._built.get(path, _Built(frozenset({path}), frozenset()))
            inputs |= part.inputs
            variants |= part.variants
        self._built[context.path(given.last("-o", "a.out"))] = _Built(frozenset(inputs), variants)

    def suite_of(self, words: list[str], context: CallContext) -> Suite | None:
        """Return the tests that a command runs, if its program was compiled from tracked sources of tests."""
        built = self._built.get(context.path(words[0]))
        if not built:
            return None
        sources = {path for path in built.inputs if path in self._files.tracked and _TEST_SOURCE.search(path)}
        if not sources:
            return None
        return Suite(
            FAMILY,
            frozenset(sources),
            narrowing=frozenset(("", word) for word in words[1:]),
            widening=frozenset((flag, "") for flag in built.variants),
            vague=not all(path in self._files.tracked for path in built.inputs),
        )
