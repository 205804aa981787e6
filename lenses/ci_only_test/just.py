"""The recipes that a `just` command would run."""

import posixpath
import re
import textwrap
from collections.abc import Iterator

from lenses.ci_only_test.model import Lost, Place, Script, arguments
from lenses.ci_only_test.sources import Sources
from lenses.readers.limits import Steps, expanded

_RECIPE = re.compile(
    r"""^((?:\[.*\]\n){0,20})@?([\w-]+)((?:[ \t]+[*+$]*[\w-]+(?:=(?:"[^"\n]*"|'[^'\n]*'|[\w-]+))?)*)[ \t]*:(?!=)(.*)"""
    r"((?:\n(?:[ \t].*)?(?=\n|\Z))*)",
    re.MULTILINE,
)
_SETTING = re.compile(r"""^(?:export\s+)?([\w-]+)\s*:=\s*(["'])(.*)\2\s*$""", re.MULTILINE)
_VALUE = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*+)\}\}")
_PARAMETER = re.compile(r"""([*+]?)\$?([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?""")


def scripts(sources: Sources, words: list[str], place: Place) -> Iterator[Script]:
    given = arguments(words, ("-f", "--justfile", "-d", "--working-directory"), stop=True)
    if given.values("-n --dry-run -l --list --version --fmt"):
        return
    if not (path := sources.nearest(place, *given.values("-f --justfile") or ("justfile", "Justfile", ".justfile"))):
        raise Lost("just has no tracked justfile")
    justfile = _Justfile(sources.text(path), place.through(path)._replace(folder=posixpath.dirname(path)))
    goals = given.rest or list(justfile.recipes)[:1]
    while goals:
        name, *goals = goals
        takes = justfile.recipe(name)[3]
        count = len(goals) if re.search(r"\s[*+]", takes) else len(_PARAMETER.findall(takes))
        yield from justfile.run(name, goals[:count], ())
        goals = goals[count:]


class _Justfile:
    def __init__(self, text: str, place: Place) -> None:
        self._place = place
        self._steps = Steps("the recipes of just")
        self._values = {found[1]: found[3] for found in _SETTING.finditer(text)}
        self._aliases = dict(re.findall(r"^alias\s+([\w-]+)\s*:=\s*([\w-]+)", text, re.MULTILINE))
        self.recipes = {found[2]: found for found in _RECIPE.finditer(re.sub(r"\\\n\s*", " ", text))}

    def recipe(self, name: str) -> re.Match[str]:
        if found := self.recipes.get(self._aliases.get(name, name)):
            return found
        raise Lost(f"{self._place.via[-1]} has no recipe {name}")

    def run(self, name: str, args: list[str], outer: tuple[str, ...]) -> Iterator[Script]:
        self._steps.take()
        if name in outer:
            raise Lost(f"the recipe {name} depends on itself")
        attributes, _, takes, needs, body = self.recipe(name).groups()
        for called, plain in re.findall(r"\(([^()]+)\)|([\w-]+)", needs.partition("#")[0]):
            need, *given = (called or plain).split() or [""]
            given = [word.strip("\"'") if word[0] in "\"'" else f"${word}" for word in given]
            yield from self.run(need, given, (*outer, name))
        values = dict(self._values)
        for index, (many, parameter, default) in enumerate(_PARAMETER.findall(takes)):
            values[parameter] = " ".join(args[index : None if many else index + 1]) or default.strip("\"'")
        body = expanded(_VALUE, lambda found: values.get(found[1].strip(), "$expression"), body)
        body = textwrap.dedent(body).strip()
        folder = re.search(r"""working-directory\W+?["']([^"']+)""", attributes)
        place = self._place.into(folder[1] if folder else ".")
        if body.startswith("#!"):
            if not re.match(r"#!.*sh\b", body):
                raise Lost(f"the recipe {name} is not shell")
            yield Script(body, place, args=args)
            return
        for line in body.splitlines():
            yield Script(line.lstrip("@- "), place.only_if(not line.lstrip("@").startswith("-")), args=args)
