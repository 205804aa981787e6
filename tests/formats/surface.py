"""The public interface as data: for each command, route, tool and name, the promises that it makes."""

import ast
import inspect
import re
from pathlib import Path

import click
import msgspec

import nightdesk
from fleet.home import Home
from nightdesk import testing
from nightdesk.cli import COMMANDS, cli
from nightdesk.server import app
from nightdesk.server.remote import calls

_KINDS = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def describe(said):
    """`said` is a tour's. What a caller must give is one promise, so that requiring more breaks it."""
    commands = {name: cli.get_command(click.Context(cli), name) for name in COMMANDS}
    surface = {f"command {name}": _command(command) for name, command in commands.items()}
    surface |= {f"json {name}": [line for one in answers for line in _shape(one)] for name, answers in said.items()}
    surface |= {f"route /v1/{name}": _call(call) for name, call in calls.ROUTES.items()}
    surface |= {f"tool {name}": _call(call) for name, call in calls.STDIO_TOOLS.items()}
    surface |= {f"route {route.path}": route.methods for route in app.build(Home(Path()), None)._page.routes}
    for module in (nightdesk, testing):
        surface |= {f"python {module.__name__}.{name}": _python(getattr(module, name)) for name in module.__all__}
    return {subject: sorted(set(promises)) for subject, promises in surface.items()}


def broken(released, current):
    return [
        f"{subject}: {promise}"
        for subject, promises in released.items()
        for promise in promises
        if not any(_keeps(now, promise) for now in current.get(subject, ()))
    ]


def _keeps(now, promise):
    """To require less than a release did keeps its promise."""
    if now.startswith("requires [") and promise.startswith("requires ["):
        required_now, required_then = (set(ast.literal_eval(text.partition(" ")[2])) for text in (now, promise))
        return required_now <= required_then
    return _without_ids(now) == _without_ids(promise)


def _without_ids(promise):
    """The keys of a plan's `waits` are the tour's own entries."""
    return re.sub(r"^\.waits\.\S+", ".waits.ID", promise)


def _command(command):
    arguments = [param for param in command.params if isinstance(param, click.Argument)]
    yield f"requires {sorted(param.opts[0] for param in command.params if param.required)}"
    yield from (f"argument {number} is {argument.name}" for number, argument in enumerate(arguments, 1))
    for param in command.params:
        if isinstance(param, click.Option):
            yield from (flag if param.is_flag else f"{flag} VALUE" for flag in [*param.opts, *param.secondary_opts])
        yield from (f"{param.opts[0]} may be {choice}" for choice in getattr(param.type, "choices", ()))


def _shape(value, path=""):
    yield path or "."
    if value is not None:
        yield f"{path or '.'} is {_KINDS[type(value)]}"
    if isinstance(value, list):
        for item in value:
            yield from _shape(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _shape(item, f"{path}.{key}")


def _call(call):
    fields = msgspec.structs.fields(call)
    return [f"requires {sorted(f.encode_name for f in fields if f.required)}", *(f.encode_name for f in fields)]


def _python(thing):
    if inspect.isclass(thing):
        yield from (f"has {name}" for name in vars(thing) if not name.startswith("_"))
    if not getattr(thing, "_is_protocol", False):
        parameters = list(inspect.signature(thing).parameters.values())
        yield f"requires {[p.name for p in parameters if p.default is p.empty]}"
        for number, parameter in enumerate(parameters, 1):
            by_name = parameter.kind is parameter.KEYWORD_ONLY
            yield f"takes {parameter.name}" if by_name else f"takes {parameter.name} as argument {number}"
