"""The variables of one run of make: global ones, those of the command line, and those of single targets."""

import re
from typing import NamedTuple

from lenses.commands.model import ROOT, CallContext
from lenses.readers.limits import Steps, expanded

_ASSIGNMENT = re.compile(r"((?:(?:export|override|private)\s+)*)([\w.-]+)\s*(:{0,3}|[?+!])=\s*(.*)")
_REFERENCE = re.compile(r"\$(?:\(([\w.-]+)(?::([\w%./-]*)=([\w%./-]*))?\)|\{([\w.-]+)\}|([$@<*^]))")
_IF_FUNCTION = re.compile(r"(?<!\$)\$\(if ")
_BUILT_IN = {"MAKE": "make", "RM": "rm", "CC": "cc", "CXX": "g++"}
_SET_BY_MACHINE = re.compile(r"CI|(CI|GITHUB|GITLAB|RUNNER)_\w+|HOME|PATH|PWD|USER|SHELL|TERM|LANG|MAKE\w+|\.[A-Z]+")
_UNKNOWN = "$(_unknown value)"

Scope = dict[str, str]  # The variables that hold for one target only, `$@` and its like among them.


class Assignment(NamedTuple):
    """`operator` is what stands before the `=`, and `modifiers` are words such as `export`."""

    modifiers: list[str]
    name: str
    operator: str
    value: str


def parse_assignment(text: str) -> Assignment | None:
    found = _ASSIGNMENT.fullmatch(text.strip())
    return Assignment(found[1].split(), found[2], found[3], found[4]) if found else None


def with_unknown_value(assignment: Assignment) -> Assignment:
    """Return what stands for an assignment that make may or may not read."""
    return assignment._replace(value=f"{_UNKNOWN} {assignment.value}")


def stem_of(target: str, pattern: str) -> str | None:
    """Return the part of `target` that the pattern's `%` stands for. None if there is no `%`, or no match."""
    head, percent, tail = pattern.partition("%")
    if percent and target.startswith(head) and target.endswith(tail):
        return target[len(head) : len(target) - len(tail)]
    return None


class MakeVariables:
    """`overrides` come from the command line."""

    def __init__(self, context: CallContext, overrides: dict[str, str], steps: Steps) -> None:
        self.values = {**_BUILT_IN, **context.env, "MAKE": "make", "CURDIR": f"{ROOT}/{context.folder}"}
        self.exported: set[str] = set()
        self._overrides = dict(overrides)
        self._of_targets: list[tuple[str, Assignment]] = []
        self._steps = steps

    def assign(self, assignment: Assignment) -> None:
        name = assignment.name
        if "override" in assignment.modifiers and name in self._overrides:
            self.values[name] = self._overrides.pop(name)
        if "export" in assignment.modifiers:
            self.exported.add(name)
        self.values[name] = _new_value(self._evaluated(assignment, {}), self.values.get(name))

    def assign_for(self, target: str, assignment: Assignment) -> None:
        """Set a variable for one target, or for those that match a pattern."""
        if "export" in assignment.modifiers:
            self.exported.add(assignment.name)
        self._of_targets.append((target, self._evaluated(assignment, self.scope_of(target, {}))))

    def scope_of(self, target: str, inherited: Scope, *, with_private: bool = True) -> Scope:
        """Return the target's own variables, on top of those of the target that needs it."""
        self._steps.take(len(self._of_targets) // 100)
        of_patterns = [each for pattern, each in self._of_targets if stem_of(target, pattern) is not None]
        of_name = [each for name, each in self._of_targets if name == target]
        scope = dict(inherited)
        for assignment in of_patterns + of_name:
            if with_private or "private" not in assignment.modifiers:
                old = scope.get(assignment.name, self.values.get(assignment.name))
                scope[assignment.name] = _new_value(assignment, old)
        return scope

    def environment(self, scope: Scope) -> dict[str, str]:
        """Return the variables that are exported to a recipe."""
        names = [name for name in sorted(self.exported) if name in scope or name in self.values]
        return {name: self.expand(f"$({name})", scope) for name in names}

    def is_defined(self, name: str) -> bool | None:
        """Whether `ifdef` holds for this name. None if that is not known."""
        value = self._overrides.get(name, self.values.get(name))
        if value is None:
            return None if "$" in name or _SET_BY_MACHINE.fullmatch(name) else False
        return None if "$" in value else bool(value)

    def expand_in_condition(self, text: str) -> str:
        """Like `expand`, but a variable that the machine may set is unknown, and not empty."""
        return self.expand(text, is_strict=True)

    def expand(
        self, text: str, scope: Scope | None = None, expanding: tuple[str, ...] = (), *, is_strict: bool = False
    ) -> str:
        """Return `text` with its variables filled in.

        Functions are left as they are, so the shell's reader takes them for values that it cannot know.
        """

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[4] or found[5]
            if name == "$":
                return "$"
            if name in expanding:
                return ""
            unset = _UNKNOWN if is_strict and _SET_BY_MACHINE.fullmatch(name) else ""
            unexpanded = self.values.get(name, unset)
            if scope:
                unexpanded = scope.get(name, unexpanded)
            unexpanded = self._overrides.get(name, unexpanded)
            if "$" in unexpanded:
                self._steps.take()
            words = self.expand(unexpanded, scope, (*expanding, name), is_strict=is_strict)
            return words if found[2] is None else _substituted(words, found[2], found[3])

        text = text.replace("$(shell pwd)", "$(CURDIR)")
        text = _IF_FUNCTION.sub("$(_if ", text)  # To the shell, `if` without `fi` would be a syntax error.
        return expanded(_REFERENCE, value, text)

    def _evaluated(self, assignment: Assignment, scope: Scope) -> Assignment:
        """Return the assignment with what `:=` and `!=` work out at once."""
        if assignment.operator.startswith(":"):
            return assignment._replace(value=self.expand(assignment.value, scope).replace("$", "$$"))
        if assignment.operator == "!":
            return assignment._replace(value="$(shell ...)")
        return assignment


def _new_value(assignment: Assignment, old: str | None) -> str:
    if old is not None and assignment.operator == "?":
        return old
    if old and assignment.operator == "+":
        return f"{old} {assignment.value}"
    return assignment.value


def _substituted(words: str, old: str, new: str) -> str:
    """Return what `$(NAME:old=new)` makes of a variable's words."""
    if "$" in words:
        return _UNKNOWN
    if "%" not in old:
        old = f"%{old}"
        new = f"%{new}"
    results = []
    for word in words.split():
        stem = stem_of(word, old)
        results.append(word if stem is None else new.replace("%", stem, 1))
    return " ".join(results)
