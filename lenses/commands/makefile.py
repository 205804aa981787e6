"""Reads the variables and rules of a Makefile, and of the files that it includes."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lenses.commands.make_conditions import Conditionals
from lenses.commands.make_variables import Assignment, MakeVariables, parse_assignment, stem_of, with_unknown_value
from lenses.commands.model import CallContext, CannotFollow
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import Steps

_RULE = re.compile(r"(?P<targets>[^:=]++)::?(?!=)(?P<prerequisites>[^;]*)(?:;(?P<recipe>.*))?")
_PREREQUISITE = re.compile(r"\$\((?:[^()]|\([^()]*\))*\)|[^\s|]+")


class MakefileItem(NamedTuple):
    """A prerequisite or a line of a recipe. It is `unconditional` if it stands outside every `ifeq` and `ifdef`."""

    text: str
    unconditional: bool


@dataclass
class MakeRule:
    prerequisites: list[MakefileItem] = field(default_factory=list)
    recipe: list[MakefileItem] = field(default_factory=list)


class Makefile:
    """Rules are read on both sides of a conditional, and assignments on the side that applies.

    `overrides` come from the command line.
    """

    def __init__(self, files: ProjectFiles, context: CallContext, overrides: dict[str, str]) -> None:
        self.context = context
        self.rules: dict[str, MakeRule] = {}
        self._files = files
        self._paths_read: set[str] = set()
        self._steps = Steps("the rules and variables of make")
        self.variables = MakeVariables(context, overrides, self._steps)
        self.expand = self.variables.expand
        self._conditionals = Conditionals(self.variables)

    def read(self, path: str) -> None:
        self._paths_read.add(path)
        joined_lines = re.sub(r"\\\n\s*", " ", self._files.text(path))
        lines = iter(joined_lines.split("\n"))
        open_rules: list[MakeRule] = []
        for raw_line in lines:
            if raw_line.startswith("\t") and open_rules:
                for rule in open_rules:
                    rule.recipe.append(MakefileItem(raw_line.strip(), self._conditionals.is_outside))
                continue
            line = raw_line.partition("#")[0].strip()
            keyword, _, rest = line.partition(" ")
            if self._conditionals.read(line):
                continue
            if keyword == "define":
                self._assign(Assignment([], rest.rstrip(":= "), "", "\n".join(_defined_lines(lines))))
            elif keyword in ("include", "-include", "sinclude"):
                self._include(self.expand(rest).split(), required=keyword == "include")
            elif keyword == "export" and "=" not in rest:
                self.variables.exported.update(rest.split())
            else:
                open_rules = self._read_statement(line, open_rules)

    def find_rule(self, target: str) -> tuple[MakeRule, str] | None:
        """Return the rule that builds `target`, with the part of the name that a pattern's `%` stands for."""
        exact = self.rules.get(target)
        if exact and (exact.recipe or exact.prerequisites):
            return exact, ""
        for pattern, rule in self.rules.items():
            stem = stem_of(target, pattern)
            if stem is not None:
                return rule, stem
        return (exact, "") if exact else None

    def prerequisite_names(self, target: str) -> list[str]:
        rule = self.rules.get(target, MakeRule())
        return [prerequisite.text for prerequisite in rule.prerequisites]

    def _read_statement(self, line: str, open_rules: list[MakeRule]) -> list[MakeRule]:
        """Read an assignment or a rule, and return the rules to which the next lines of recipe belong."""
        assignment = parse_assignment(line)
        if assignment:
            self._assign(assignment)
            return []
        rule = _RULE.fullmatch(line)
        if not rule:
            return open_rules
        assignment = parse_assignment(line[rule.start("prerequisites") :])
        if not assignment:
            return self._add_rules(rule)
        for target in self.expand(rule["targets"]).split():
            self._steps.take()
            self._assign(assignment, target)
        return []

    def _assign(self, assignment: Assignment, target: str | None = None) -> None:
        """Set a variable, for all targets or for one, unless a conditional rules that out."""
        applies = self._conditionals.applies
        if applies is False:
            return
        if applies is None:
            assignment = with_unknown_value(assignment)
        if target:
            self.variables.assign_for(target, assignment)
        else:
            self.variables.assign(assignment)

    def _add_rules(self, line: re.Match[str]) -> list[MakeRule]:
        unconditional = self._conditionals.is_outside
        targets = self.expand(line["targets"]).split()
        # A static pattern rule has its pattern before a second colon.
        after_pattern = self.expand(line["prerequisites"]).rpartition(":")[2]
        prerequisites = [MakefileItem(name, unconditional) for name in _PREREQUISITE.findall(after_pattern)]
        self._steps.take(len(targets[1:]) * len(prerequisites))
        rules = []
        for target in targets:
            if not target.startswith(".") and "%" not in target:
                self.variables.values.setdefault(".DEFAULT_GOAL", target)
            rule = self.rules.setdefault(target, MakeRule())
            rule.prerequisites += prerequisites
            if line["recipe"]:
                rule.recipe.append(MakefileItem(line["recipe"], unconditional))
            rules.append(rule)
        return rules

    def _include(self, names: list[str], *, required: bool) -> None:
        if self._conditionals.applies is False:
            return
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
