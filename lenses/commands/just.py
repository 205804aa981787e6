"""The recipes that a `just` command would run."""

import posixpath
import re
import textwrap
from collections.abc import Iterator

from fleet.shell.arguments import split_arguments
from lenses.commands.model import CallContext, CannotFollow, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import Steps, expanded

_RECIPE = re.compile(
    r"^(?P<attributes>(?:\[.*\]\n){0,20})@?(?P<name>[\w-]+)"
    r"""(?P<parameters>(?:[ \t]+[*+$]*[\w-]+(?:=(?:"[^"\n]*"|'[^'\n]*'|[\w-]+))?)*)"""
    r"[ \t]*:(?!=)(?P<dependencies>.*)"
    r"(?P<body>(?:\n(?:[ \t].*)?(?=\n|\Z))*)",
    re.MULTILINE,
)
_VARIABLE = re.compile(r"""^(?:export\s+)?(?P<name>[\w-]+)\s*:=\s*(["'])(?P<value>.*)\2\s*$""", re.MULTILINE)
_ALIAS = re.compile(r"^alias\s+([\w-]+)\s*:=\s*([\w-]+)", re.MULTILINE)
_INTERPOLATION = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*+)\}\}")
_PARAMETER = re.compile(r"""([*+]?)\$?([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?""")
_DEPENDENCY = re.compile(r"\(([^()]+)\)|([\w-]+)")


def scripts(files: ProjectFiles, words: list[str], context: CallContext) -> Iterator[ShellScript]:
    """Yield the shell scripts that `just` would run with these arguments."""
    given = split_arguments(words, ("-f", "--justfile", "-d", "--working-directory"), stop_at_operand=True)
    if given.has("-n --dry-run -l --list --version --fmt"):
        return
    names = given.values("-f --justfile") or ["justfile", "Justfile", ".justfile"]
    path = files.find_upwards(context, *names)
    if not path:
        raise CannotFollow("just has no tracked justfile")
    context = context.through(path)._replace(folder=posixpath.dirname(path))
    justfile = _Justfile(files.text(path), context)
    unread = given.rest or list(justfile.recipes)[:1]
    while unread:
        name, *unread = unread
        parameters = justfile.recipe(name)["parameters"]
        is_variadic = re.search(r"\s[*+]", parameters)
        count = len(unread) if is_variadic else len(_PARAMETER.findall(parameters))
        yield from justfile.run(name, unread[:count], callers=())
        unread = unread[count:]


class _Justfile:
    def __init__(self, text: str, context: CallContext) -> None:
        self._context = context
        self._steps = Steps("the recipes of just")
        self._variables = {found["name"]: found["value"] for found in _VARIABLE.finditer(text)}
        self._aliases = dict(_ALIAS.findall(text))
        joined_lines = re.sub(r"\\\n\s*", " ", text)
        self.recipes = {found["name"]: found for found in _RECIPE.finditer(joined_lines)}

    def recipe(self, name: str) -> re.Match[str]:
        recipe = self.recipes.get(self._aliases.get(name, name))
        if not recipe:
            raise CannotFollow(f"{self._context.via[-1]} has no recipe {name}")
        return recipe

    def run(self, name: str, args: list[str], callers: tuple[str, ...]) -> Iterator[ShellScript]:
        """Yield the scripts of a recipe's dependencies, then its own: one for each line, or one for all after `#!`."""
        self._steps.take()
        if name in callers:
            raise CannotFollow(f"the recipe {name} depends on itself")
        recipe = self.recipe(name)
        for dependency, dependency_args in _dependencies(recipe):
            yield from self.run(dependency, dependency_args, (*callers, name))
        body = self._filled_body(recipe, args)
        folder = re.search(r"""working-directory\W+?["']([^"']+)""", recipe["attributes"])
        context = self._context.in_folder(folder[1] if folder else ".")
        if body.startswith("#!"):
            if not re.match(r"#!.*sh\b", body):
                raise CannotFollow(f"the recipe {name} is not shell")
            yield ShellScript(body, context, args=args)
            return
        for line in body.splitlines():
            may_fail = line.lstrip("@").startswith("-")
            yield ShellScript(line.lstrip("@- "), context.required_only_if(not may_fail), args=args)

    def _filled_body(self, recipe: re.Match[str], args: list[str]) -> str:
        """Return the recipe's text with each `{{ name }}` filled in. Any other expression is an unknown value."""
        values = dict(self._variables)
        for index, (variadic, parameter, default) in enumerate(_PARAMETER.findall(recipe["parameters"])):
            taken = args[index:] if variadic else args[index : index + 1]
            values[parameter] = " ".join(taken) or default.strip("\"'")
        body = expanded(_INTERPOLATION, lambda found: values.get(found[1].strip(), "$expression"), recipe["body"])
        return textwrap.dedent(body).strip()


def _dependencies(recipe: re.Match[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield the name and arguments of each recipe that runs first. An argument without quotes is an unknown value."""
    without_comment = recipe["dependencies"].partition("#")[0]
    for call, plain_name in _DEPENDENCY.findall(without_comment):
        name, *args = (call or plain_name).split() or [""]
        yield name, [word.strip("\"'") if word[0] in "\"'" else f"${word}" for word in args]
