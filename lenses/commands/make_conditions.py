"""Which side of a Makefile's `ifdef` or `ifeq` applies, where the commit tells."""

import re

from lenses.commands.make_variables import MakeVariables

_DIRECTIVE = re.compile(r"if(?P<negated>n?)(?P<kind>eq|def)\b\s*(?P<operands>.*)")
_OPERANDS = re.compile(r"""\((?P<left>[^,]*),(?P<right>[^,]*)\)|(["'])(?P<first>.*?)\3\s+(["'])(?P<second>.*)\5""")


class Conditionals:
    """The open conditionals at a line."""

    def __init__(self, variables: MakeVariables) -> None:
        self._variables = variables
        self._expand = variables.expand_in_condition
        # For each open conditional, whether the test of each branch so far holds. None if that is not known.
        self._open: list[list[bool | None]] = []

    @property
    def is_outside(self) -> bool:
        return not self._open

    @property
    def applies(self) -> bool | None:
        """Whether make reads the current line. None if that is not known."""
        needed: list[bool | None] = []
        for *earlier, current in self._open:
            needed.append(current)
            needed += [None if holds is None else not holds for holds in earlier]
        if False in needed:
            return False
        return None if None in needed else True

    def read(self, line: str) -> bool:
        """Take in the line if it opens, continues or ends a conditional, and return whether it does."""
        if _DIRECTIVE.match(line):
            self._open.append([self._holds(line)])
        elif re.match(r"else\b", line) and self._open:
            test = line.removeprefix("else").strip()
            self._open[-1].append(self._holds(test) if test else True)
        elif re.match(r"endif\b", line) and self._open:
            self._open.pop()
        else:
            return False
        return True

    def _holds(self, test: str) -> bool | None:
        directive = _DIRECTIVE.match(test)
        if not directive:
            return None
        if directive["kind"] == "def":
            holds = self._variables.is_defined(self._expand(directive["operands"]))
        else:
            holds = self._are_equal(directive["operands"])
        if holds is None:
            return None
        return not holds if directive["negated"] else holds

    def _are_equal(self, text: str) -> bool | None:
        operands = _OPERANDS.fullmatch(text)
        if not operands:
            return None
        left = self._expand(operands["left"] or operands["first"] or "").strip()
        right = self._expand(operands["right"] or operands["second"] or "").strip()
        return None if "$" in left + right else left == right
