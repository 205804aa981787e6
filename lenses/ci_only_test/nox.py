"""The commands of the sessions that a `nox` command would run, from the noxfile's syntax tree."""

import ast
import shlex
import warnings
from collections.abc import Iterator

from lenses.ci_only_test.model import Lost, Place, Script, arguments
from lenses.ci_only_test.sources import Sources
from lenses.readers.limits import Steps

_SESSIONS = "-s -e --session --sessions"
_VALUED = f"{_SESSIONS} -f --noxfile -p --python -k -t --tags -db --default-venv-backend --force-python".split()


def scripts(sources: Sources, words: list[str], place: Place) -> Iterator[Script]:
    given = arguments(words, _VALUED)
    if given.values("-l --list --version --install-only"):
        return
    path = sources.first(place, given.last("-f --noxfile", "noxfile.py"))
    if not path or given.values("-k -t --tags"):
        raise Lost("nox has no tracked noxfile, or chooses its sessions as it runs")
    try:
        with warnings.catch_warnings(action="ignore"):
            noxfile = _Noxfile(ast.parse(sources.text(path)), given.rest)
    except (SyntaxError, ValueError, MemoryError):  # The last is how the parser says "too deep".
        raise Lost(f"{path} is not valid") from None
    for name in [*given.values(_SESSIONS), *given.words] or noxfile.defaults:
        yield from noxfile.session(name, place.through(path))


class _Noxfile:
    def __init__(self, module: ast.Module, args: list[str]) -> None:
        self._args = args
        self._steps = Steps("the sessions of nox")
        self._functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
        self._sessions: dict[str, ast.FunctionDef] = {}
        self.defaults: list[str] = []
        for function in self._functions.values():
            for mark in function.decorator_list:
                if ast.unparse(mark).partition("(")[0].endswith("session"):
                    options = {option.arg: option.value for option in getattr(mark, "keywords", ())}
                    name = "".join(self._words(options["name"])) if "name" in options else function.name
                    self._sessions[name] = function
                    self.defaults += [name] if getattr(options.get("default"), "value", True) else []
        for node in module.body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).endswith("options.sessions"):
                self.defaults = self._words(node.value)

    def session(self, name: str, place: Place) -> Iterator[Script]:
        bare = name.partition("(")[0]
        if not (function := self._sessions.get(bare) or self._sessions.get(bare.rpartition("-")[0])):
            raise Lost(f"{place.via[-1]} has no session {name}")
        return self._body(function, place)

    def _body(self, function: ast.FunctionDef, place: Place) -> Iterator[Script]:
        for statement in function.body:
            self._steps.take()
            for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
                name, words = ast.unparse(call.func), [word for arg in call.args for word in self._words(arg)]
                lenient = any(option.arg == "success_codes" for option in call.keywords)
                here = place.only_if(isinstance(statement, ast.Expr) and not lenient)
                if name.endswith(".run"):
                    yield Script(shlex.join(words), here)
                elif name.endswith((".chdir", ".cd")) and words:
                    place = place.into(words[0])
                elif name.endswith(".notify") and words:
                    yield from self.session(words[0], here)
                elif name in self._functions:
                    yield from self._body(self._functions[name], here)
                place = place.only_if(not name.endswith(".skip"))
            place = place.only_if(not any(isinstance(node, ast.Return) for node in ast.walk(statement)))

    def _words(self, node: ast.expr) -> list[str]:
        match node:
            case ast.Constant(value):
                return [str(value).encode(errors="replace").decode()]  # A literal can spell half a character.
            case ast.Starred(value):
                return self._words(value)
            case ast.List(items) | ast.Tuple(items):
                return [word for item in items for word in self._words(item)]
            case ast.Attribute(attr="posargs"):
                return self._args
            case ast.BoolOp(ast.Or(), choices):
                return next(filter(None, map(self._words, choices)), [])
        return ["$computed"]
