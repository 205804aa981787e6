"""The recipes that a `make` command would run."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lenses.ci_only_test.model import Lost, Place, Script, arguments
from lenses.ci_only_test.shell import ASSIGNMENT
from lenses.ci_only_test.sources import Sources
from lenses.readers.limits import Steps, expanded

_SETTING = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}|[?+!])=\s*(.*)")
_RULE = re.compile(r"([^:=]++)(::?)(?!=)([^;]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$(?:\(([\w.-]+)\)|\{([\w.-]+)\}|([$@<*^]))")
_HEEDLESS = re.compile(r"(^| )(-?[a-z]{0,3}[int][a-z]{0,3}|--ignore-errors|--dry-run)( |$)")
_VALUED = "-C --directory -f --file --makefile -I -o -W".split()


@dataclass
class _Rule:
    needs: list[tuple[str, bool]] = field(default_factory=list)
    recipe: list[tuple[str, bool]] = field(default_factory=list)
    """Both come with whether they stand outside every conditional."""


def scripts(sources: Sources, words: list[str], place: Place) -> Iterator[Script]:
    given = arguments(words, _VALUED)
    if given.values("-n --dry-run --just-print -q --question -t --touch -v --version"):
        return
    for folder in given.values("-C --directory"):
        place = place.into(folder)
    names = given.values("-f --file --makefile") or ["GNUmakefile", "makefile", "Makefile"]
    if not (path := sources.first(place, *names)):
        raise Lost("make has no tracked Makefile")
    fixed = {found[1]: found[2] for word in given.words if (found := ASSIGNMENT.match(word))}
    place = place.through(path).with_env(fixed).only_if(not given.values("-i --ignore-errors"))
    makefile = _Makefile(sources, place, fixed)
    makefile.read(path)
    goals = [word for word in given.words if not ASSIGNMENT.match(word) and not word.isdigit()]
    for goal in goals or makefile.expand("$(.DEFAULT_GOAL)").split():
        if not makefile.rule(goal):
            raise Lost(f"{path} has no target {goal}")
        yield from makefile.build(goal, place)


class _Makefile:
    def __init__(self, sources: Sources, place: Place, fixed: dict[str, str]) -> None:
        self._sources, self._place, self._fixed = sources, place, fixed
        self._values = {**place.env, "MAKE": "make", "CURDIR": f"/./{place.folder}", "RM": "rm", "CC": "cc"}
        self._rules: dict[str, _Rule] = {}
        self._read: set[str] = set()
        self._steps = Steps("the rules and variables of make")
        self._built: set[tuple[str, bool]] = set()

    def read(self, path: str) -> None:
        self._read.add(path)
        lines = iter(re.sub(r"\\\n\s*", " ", self._sources.text(path)).split("\n"))
        current: list[_Rule] = []
        depth = 0
        for raw in lines:
            line = raw.partition("#")[0].strip()
            first, _, rest = line.partition(" ")
            if raw.startswith("\t") and current:
                for rule in current:
                    rule.recipe.append((raw.strip(), depth == 0))
            elif re.match(r"(ifn?(eq|def)|else|endif)\b", line):
                depth += line.startswith("if") - line.startswith("endif")
            elif first == "define":
                body = iter(lambda: next(lines, "endef").strip(), "endef")
                self._values[rest.rstrip(":= ")] = "\n".join(part.lstrip("@") for part in body)
            elif first in ("include", "-include", "sinclude"):
                self._include(self.expand(rest).split(), required=first == "include")
            elif setting := _SETTING.fullmatch(line):
                self._set(*setting.groups())
                current = []
            elif found := _RULE.fullmatch(line):
                current = self._add(found, depth == 0)

    def expand(self, text: str, own: dict[str, str] | None = None, outer: tuple[str, ...] = ()) -> str:
        """Functions are left as they are, so the shell's reader takes them for values that it cannot know."""

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2] or found[3]
            if name == "$" or name in outer:
                return "$" if name == "$" else ""
            raw = self._fixed.get(name, (own or {}).get(name, self._values.get(name, "")))
            self._steps.take("$" in raw)
            return self.expand(raw, own, (*outer, name))

        return expanded(_REFERENCE, value, text.replace("$(shell pwd)", "$(CURDIR)"))

    def rule(self, target: str) -> tuple[_Rule, str] | None:
        """With the part of `target` that a pattern's `%` stands for."""
        exact = self._rules.get(target)
        for pattern, rule in self._rules.items() if not (exact and (exact.recipe or exact.needs)) else ():
            head, percent, tail = pattern.partition("%")
            if percent and target.startswith(head) and target.endswith(tail):
                return rule, target[len(head) : len(target) - len(tail)]
        return (exact, "") if exact else None

    def build(self, target: str, place: Place) -> Iterator[Script]:
        if "$" in target and not re.match(r"\$[({](wildcard|shell)", target):
            raise Lost(f"{place.via[-1]} computes the names of its targets")
        if (target, place.firm) in self._built or not (found := self.rule(target)):
            return
        self._built.add((target, place.firm))
        rule, stem = found
        needs = [(need.replace("%", stem), always) for need, always in rule.needs]
        for need, always in needs:
            yield from self.build(need, place.only_if(always))
        own = {"@": target, "*": stem, "<": needs[0][0] if needs else "", "^": " ".join(need for need, _ in needs)}
        place = place.only_if(self._heeds_failure(target))
        recipe = [(self.expand(line, own), always) for line, always in rule.recipe]
        if ".ONESHELL" in self._rules and recipe:
            recipe = [("\n".join([recipe[0][0], *(line.lstrip("@+-") for line, _ in recipe[1:])]), recipe[0][1])]
        errexit = bool(re.search(r"(^| )-[a-z]*e", self.expand("$(.SHELLFLAGS) $(SHELL)")))
        for line, always in recipe:
            command = line.lstrip("@+- \t")
            yield Script(command, place.only_if(always and "-" not in line.removesuffix(command)), errexit)

    def _heeds_failure(self, target: str) -> bool:
        """A target that is a tracked file and not phony may be up to date, and then nothing runs."""
        ignore = self._rules.get(".IGNORE")
        phony = dict(self._rules.get(".PHONY", _Rule()).needs)
        return not (
            (ignore and (not ignore.needs or target in dict(ignore.needs)))
            or _HEEDLESS.search(self.expand("$(MAKEFLAGS)"))
            or re.search(r"\b(true|echo)\b", self.expand("$(SHELL)"))
            or (self._sources.view.has(self._place.path(target)) and target not in phony)
        )

    def _set(self, name: str, operator: str, value: str) -> None:
        if operator.startswith(":"):
            value = self.expand(value).replace("$", "$$")
        if operator == "+":
            value = f"{self._values.get(name, '')} {value}"
        if operator != "?" or name not in self._values:
            self._values[name] = "$(shell ...)" if operator == "!" else value

    def _add(self, found: re.Match[str], always: bool) -> list[_Rule]:
        if "=" in found[3]:
            return []  # a variable for one target
        targets = self.expand(found[1]).split()
        pattern_needs = self.expand(found[3]).rpartition(":")[2]
        needs = re.findall(r"\$\((?:[^()]|\([^()]*\))*\)|[^\s|]+", pattern_needs)
        self._steps.take(max(len(targets) - 1, 0) * len(needs))
        rules = [self._rules.setdefault(target, _Rule()) for target in targets]
        for target, rule in zip(targets, rules, strict=True):
            if not target.startswith(".") and "%" not in target:
                self._values.setdefault(".DEFAULT_GOAL", target)
            rule.needs += [(need, always) for need in needs]
            rule.recipe += [(found[4], always)] if found[4] else []
        return rules

    def _include(self, names: list[str], *, required: bool) -> None:
        for name in names:
            paths = fnmatch.filter(self._sources.files, self._place.path(name.strip(")")))
            if required and not paths and not name.startswith("$(wildcard") and "*" not in name:
                raise Lost(f"the Makefile includes {name}, which is not tracked")
            for path in paths:
                if path not in self._read:
                    self.read(path)
