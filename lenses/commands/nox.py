"""The commands of the sessions that a `nox` command would run, from the noxfile's syntax tree."""

import ast
import shlex
import warnings
from collections.abc import Iterator

from fleet.shell.arguments import split_arguments
from lenses.commands.model import CallContext, CannotFollow, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import Steps

_SESSION_FLAGS = "-s -e --session --sessions"
_OTHER_VALUE_FLAGS = "-f --noxfile -p --python -k -t --tags -db --default-venv-backend --force-python"


def scripts(files: ProjectFiles, words: list[str], context: CallContext) -> Iterator[ShellScript]:
    """Yield each command that `nox` would run with these arguments."""
    given = split_arguments(words, f"{_SESSION_FLAGS} {_OTHER_VALUE_FLAGS}".split())
    if given.has("-l --list --version --install-only"):
        return
    path = files.find(context, given.last("-f --noxfile", "noxfile.py"))
    if not path or given.has("-k -t --tags"):
        raise CannotFollow("nox has no tracked noxfile, or chooses its sessions as it runs")
    try:
        with warnings.catch_warnings(action="ignore"):
            noxfile = _Noxfile(ast.parse(files.text(path)), given.rest)
    except (SyntaxError, ValueError, MemoryError):  # The last is how the parser says "too deep".
        raise CannotFollow(f"{path} is not valid") from None
    chosen = [*given.values(_SESSION_FLAGS), *given.operands]
    for name in chosen or noxfile.default_sessions:
        yield from noxfile.session_scripts(name, context.through(path))


class _Noxfile:
    def __init__(self, module: ast.Module, posargs: list[str]) -> None:
        self.default_sessions: list[str] = []
        self._posargs = posargs
        self._steps = Steps("the sessions of nox")
        self._functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
        self._sessions: dict[str, ast.FunctionDef] = {}
        for function in self._functions.values():
            for decorator in function.decorator_list:
                if ast.unparse(decorator).partition("(")[0].endswith("session"):
                    self._add_session(function, decorator)
        for node in module.body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).endswith("options.sessions"):
                self.default_sessions = self._words(node.value)

    def session_scripts(self, name: str, context: CallContext) -> Iterator[ShellScript]:
        """Return the commands of a session. Its name may carry parameters or a Python version: `tests-3.12(a=1)`."""
        without_parameters = name.partition("(")[0]
        without_version = without_parameters.rpartition("-")[0]
        function = self._sessions.get(without_parameters) or self._sessions.get(without_version)
        if not function:
            raise CannotFollow(f"{context.via[-1]} has no session {name}")
        return self._function_scripts(function, context)

    def _add_session(self, function: ast.FunctionDef, decorator: ast.expr) -> None:
        options = {option.arg: option.value for option in getattr(decorator, "keywords", ())}
        name = "".join(self._words(options["name"])) if "name" in options else function.name
        self._sessions[name] = function
        runs_by_default = getattr(options.get("default"), "value", True)
        if runs_by_default:
            self.default_sessions.append(name)

    def _function_scripts(self, function: ast.FunctionDef, context: CallContext) -> Iterator[ShellScript]:
        """Yield the commands of a function. Only a bare call is required, and only before any `skip` or `return`."""
        for statement in function.body:
            self._steps.take()
            nodes = list(ast.walk(statement))
            for call in (node for node in nodes if isinstance(node, ast.Call)):
                name = ast.unparse(call.func)
                words = [word for arg in call.args for word in self._words(arg)]
                may_fail = any(option.arg == "success_codes" for option in call.keywords)
                call_context = context.required_only_if(isinstance(statement, ast.Expr) and not may_fail)
                if name.endswith(".run"):
                    yield ShellScript(shlex.join(words), call_context)
                elif name.endswith((".chdir", ".cd")) and words:
                    context = context.in_folder(words[0])
                elif name.endswith(".notify") and words:
                    yield from self.session_scripts(words[0], call_context)
                elif name in self._functions:
                    yield from self._function_scripts(self._functions[name], call_context)
                context = context.required_only_if(not name.endswith(".skip"))
            may_return = any(isinstance(node, ast.Return) for node in nodes)
            context = context.required_only_if(not may_return)

    def _words(self, node: ast.expr) -> list[str]:
        """Return the strings that an expression stands for. One that has to be computed is an unknown value."""
        match node:
            case ast.Constant(value):
                return [str(value).encode(errors="replace").decode()]  # A literal can spell half a character.
            case ast.Starred(value):
                return self._words(value)
            case ast.List(items) | ast.Tuple(items):
                return [word for item in items for word in self._words(item)]
            case ast.Attribute(attr="posargs"):
                return self._posargs
            case ast.BoolOp(ast.Or(), choices):
                for words in map(self._words, choices):
                    if words:
                        return words
                return []
        return ["$computed"]
