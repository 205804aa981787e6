"""The recipes that a `make` command would run."""

import re
import shlex
from collections.abc import Iterator

from fleet.shell.arguments import split_arguments
from fleet.shell.model import ASSIGNMENT
from lenses.commands.make_variables import Scope
from lenses.commands.makefile import Makefile, MakefileItem
from lenses.commands.model import CallContext, CannotFollow, ShellScript
from lenses.commands.project_files import ProjectFiles

_VALUE_FLAGS = "-C --directory -f --file --makefile -I -o -W".split()
_PASSED_DOWN = "make overrides"  # Holds the variables of the command line for a sub-make. No script can set this name.
_FLAGS_THAT_HIDE_FAILURE = re.compile(r"(^| )(-?[a-z]{0,3}[int][a-z]{0,3}|--ignore-errors|--dry-run)( |$)")


def scripts(files: ProjectFiles, words: list[str], context: CallContext) -> Iterator[ShellScript]:
    """Yield the shell scripts that `make` would run with these arguments."""
    given = split_arguments(words, _VALUE_FLAGS)
    if given.has("-n --dry-run --just-print -q --question -t --touch -v --version"):
        return
    for folder in given.values("-C --directory"):
        context = context.in_folder(folder)
    names = given.values("-f --file --makefile") or ["GNUmakefile", "makefile", "Makefile"]
    path = files.find(context, *names)
    if not path:
        raise CannotFollow("make has no tracked Makefile")
    operands = [*shlex.split(context.env.get(_PASSED_DOWN, "")), *given.operands]
    overrides = {found[1]: found[2] for found in map(ASSIGNMENT.match, operands) if found}
    passed_down = shlex.join(f"{name}={value}" for name, value in overrides.items())
    context = context.through(path).with_env({**overrides, _PASSED_DOWN: passed_down})
    context = context.required_only_if(not given.has("-i --ignore-errors"))
    makefile = Makefile(files, context, overrides)
    makefile.read(path)
    build = _MakeBuild(files, makefile)
    # A number is the value of -j.
    goals = [word for word in given.operands if not ASSIGNMENT.match(word) and not word.isdigit()]
    for goal in goals or makefile.expand("$(.DEFAULT_GOAL)").split():
        if not makefile.find_rule(goal):
            raise CannotFollow(f"{path} has no target {goal}")
        yield from build.scripts(goal, context, inherited={})


class _MakeBuild:
    """One run of make, which builds each target once."""

    def __init__(self, files: ProjectFiles, makefile: Makefile) -> None:
        self._files = files
        self._makefile = makefile
        self._built: set[tuple[str, bool]] = set()

    def scripts(self, target: str, context: CallContext, inherited: Scope) -> Iterator[ShellScript]:
        """Yield the scripts of the target's prerequisites, then those of its own recipe."""
        if "$" in target and not re.match(r"\$[({](wildcard|shell)", target):
            raise CannotFollow(f"{context.via[-1]} computes the names of its targets")
        if (target, context.required) in self._built:
            return
        found = self._makefile.find_rule(target)
        if not found:
            return
        self._built.add((target, context.required))
        rule, stem = found
        variables = self._makefile.variables
        handed_on = variables.scope_of(target, inherited, with_private=False)
        names = []
        for pattern, unconditional in rule.prerequisites:
            names.append(pattern.replace("%", stem))
            yield from self.scripts(names[-1], context.required_only_if(unconditional), handed_on)
        automatic = {"@": target, "*": stem, "<": names[0] if names else "", "^": " ".join(names)}
        scope = variables.scope_of(target, inherited) | automatic
        context = context.required_only_if(self._failure_counts(target, scope))
        if rule.recipe:
            yield from self._recipe_scripts(rule.recipe, scope, context.with_env(variables.environment(scope)))

    def _recipe_scripts(self, recipe: list[MakefileItem], scope: Scope, context: CallContext) -> Iterator[ShellScript]:
        lines = [line._replace(text=self._makefile.expand(line.text, scope)) for line in recipe]
        if ".ONESHELL" in self._makefile.rules and lines:
            first, *others = lines
            texts = [first.text, *(line.text.lstrip("@+-") for line in others)]
            lines = [first._replace(text="\n".join(texts))]
        shell = self._makefile.expand("$(.SHELLFLAGS) $(SHELL)", scope)
        errexit = bool(re.search(r"(^| )-[a-z]*e", shell))
        for text, unconditional in lines:
            command = text.lstrip("@+- \t")
            may_fail = "-" in text.removesuffix(command)
            yield ShellScript(command, context.required_only_if(unconditional and not may_fail), errexit)

    def _failure_counts(self, target: str, scope: Scope) -> bool:
        """Whether the target's recipe surely runs, and its failure fails make."""
        makefile = self._makefile
        if ".IGNORE" in makefile.rules:
            ignored = makefile.prerequisite_names(".IGNORE")
            if not ignored or target in ignored:
                return False
        if _FLAGS_THAT_HIDE_FAILURE.search(makefile.expand("$(MAKEFLAGS)")):
            return False
        if re.search(r"\b(true|echo)\b", makefile.expand("$(SHELL)", scope)):
            return False
        # A target that is a tracked file and not phony may be up to date, and then nothing runs.
        is_tracked = self._files.view.has(makefile.context.path(target))
        return not is_tracked or target in makefile.prerequisite_names(".PHONY")
