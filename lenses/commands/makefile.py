"""Reads the variables and rules of a Makefile, and of the files that it includes."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lenses.commands.model import ROOT, CallContext, CannotFollow
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import Steps, expanded

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}|[?+!])=\s*(.*)")
_RULE = re.compile(r"(?P<targets>[^:=]++)::?(?!=)(?P<prerequisites>[^;]*)(?:;(?P<recipe>.*))?")
_REFERENCE = re.compile(r"\$(?:\(([\w.-]+)\)|\{([\w.-]+)\}|([$@<*^]))")
_PREREQUISITE = re.compile(r"\$\((?:[^()]|\([^()]*\))*\)|[^\s|]+")
_IF_FUNCTION = re.compile(r"(?<!\$)\$\(if ")


class MakefileItem(NamedTuple):
    """A prerequisite or a line of a recipe. It is `unconditional` if it stands outside every `ifeq` and `ifdef`."""

    text: str
    unconditional: bool


@dataclass
class MakeRule:
    prerequisites: list[MakefileItem] = field(default_factory=list)
    recipe: list[MakefileItem] = field(default_factory=list)


class Makefile:
    """Conditionals are not evaluated: both of their sides are read. `overrides` come from the command line."""

    def __init__(self, files: ProjectFiles, context: CallContext, overrides: dict[str, str]) -> None:
        self.context = context
        self.rules: dict[str, MakeRule] = {}
        self._files = files
        self._overrides = overrides
        self._variables = {**context.env, "MAKE": "make", "CURDIR": f"{ROOT}/{context.folder}", "RM": "rm", "CC": "cc"}
        self._paths_read: set[str] = set()
        self._steps = Steps("the rules and variables of make")

    def read(self, path: str) -> None:
        self._paths_read.add(path)
        joined_lines = re.sub(r"\\\n\s*", " ", self._files.text(path))
        lines = iter(joined_lines.split("\n"))
        open_rules: list[MakeRule] = []
        conditionals = 0
        for raw_line in lines:
            if raw_line.startswith("\t") and open_rules:
                for rule in open_rules:
                    rule.recipe.append(MakefileItem(raw_line.strip(), conditionals == 0))
                continue
            line = raw_line.partition("#")[0].strip()
            keyword, _, rest = line.partition(" ")
            if re.match(r"ifn?(eq|def)\b", line):
                conditionals += 1
            elif re.match(r"endif\b", line):
                conditionals -= 1
            elif keyword == "define":
                self._variables[rest.rstrip(":= ")] = "\n".join(_defined_lines(lines))
            elif keyword in ("include", "-include", "sinclude"):
                self._include(self.expand(rest).split(), required=keyword == "include")
            elif not re.match(r"else\b", line):
                open_rules = self._read_statement(line, open_rules, unconditional=conditionals == 0)

    def expand(self, text: str, automatic: dict[str, str] | None = None, expanding: tuple[str, ...] = ()) -> str:
        """Return `text` with its variables filled in. `automatic` holds `$@` and its like.

        Functions are left as they are, so the shell's reader takes them for values that it cannot know.
        """

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2] or found[3]
            if name == "$":
                return "$"
            if name in expanding:
                return ""
            unexpanded = self._variables.get(name, "")
            if automatic:
                unexpanded = automatic.get(name, unexpanded)
            unexpanded = self._overrides.get(name, unexpanded)
            if "$" in unexpanded:
                self._steps.take()
            return self.expand(unexpanded, automatic, (*expanding, name))

        text = text.replace("$(shell pwd)", "$(CURDIR)")
        text = _IF_FUNCTION.sub("$(_if ", text)  # To the shell, `if` without `fi` would be a syntax error.
        return expanded(_REFERENCE, value, text)

    def find_rule(self, target: str) -> tuple[MakeRule, str] | None:
        """Return the rule that builds `target`, with the part of the name that a pattern's `%` stands for."""
        exact = self.rules.get(target)
        if exact and (exact.recipe or exact.prerequisites):
            return exact, ""
        for pattern, rule in self.rules.items():
            head, percent, tail = pattern.partition("%")
            if percent and target.startswith(head) and target.endswith(tail):
                return rule, target[len(head) : len(target) - len(tail)]
        return (exact, "") if exact else None

    def prerequisite_names(self, target: str) -> list[str]:
        rule = self.rules.get(target, MakeRule())
        return [prerequisite.text for prerequisite in rule.prerequisites]

    def _read_statement(self, line: str, open_rules: list[MakeRule], *, unconditional: bool) -> list[MakeRule]:
        """Read an assignment or a rule, and return the rules to which the next lines of recipe belong."""
        assignment = _ASSIGNMENT.fullmatch(line)
        if assignment:
            self._assign(*assignment.groups())
            return []
        rule = _RULE.fullmatch(line)
        return self._add_rules(rule, unconditional) if rule else open_rules

    def _assign(self, name: str, operator: str, value: str) -> None:
        """Set a variable. `operator` is what stands before the `=`."""
        if operator == "?" and name in self._variables:
            return
        if operator.startswith(":"):
            value = self.expand(value).replace("$", "$$")
        elif operator == "+":
            value = f"{self._variables.get(name, '')} {value}"
        elif operator == "!":
            value = "$(shell ...)"
        self._variables[name] = value

    def _add_rules(self, line: re.Match[str], unconditional: bool) -> list[MakeRule]:
        if "=" in line["prerequisites"]:
            return []  # It sets a variable for one target.
        targets = self.expand(line["targets"]).split()
        # A static pattern rule has its pattern before a second colon.
        after_pattern = self.expand(line["prerequisites"]).rpartition(":")[2]
        prerequisites = [MakefileItem(name, unconditional) for name in _PREREQUISITE.findall(after_pattern)]
        self._steps.take(len(targets[1:]) * len(prerequisites))
        rules = []
        for target in targets:
            if not target.startswith(".") and "%" not in target:
                self._variables.setdefault(".DEFAULT_GOAL", target)
            rule = self.rules.setdefault(target, MakeRule())
            rule.prerequisites += prerequisites
            if line["recipe"]:
                rule.recipe.append(MakefileItem(line["recipe"], unconditional))
            rules.append(rule)
        return rules

    def _include(self, names: list[str], *, required: bool) -> None:
        for name in names:
            pattern = self.context.path(name.strip(")"))  # The last word of `$(wildcard *.mk)` has a parenthesis.
            paths = fnmatch.filter(self._files.tracked, pattern)
            if required and not paths and not name.startswith("$(wildcard") and "*" not in name:
                raise CannotFollow(f"the Makefile includes {name}, which is not tracked")
            for path in paths:
                if path not in self._paths_read:
                    self.read(path)


def _defined_lines(lines: Iterator[str]) -> Iterator[str]:
    """Consume the body of a `define`, up to its `endef`."""
    for line in lines:
        if line.strip() == "endef":
            return
        yield line.strip().lstrip("@")
