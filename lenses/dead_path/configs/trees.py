"""YAML, TOML and JSON as dicts and lists whose strings are `Text`."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from fleet.errors import BadInput
from lenses.dead_path.configs.source import Source, Text

MAX_DEPTH = 50

_TOML_STRING = re.compile(
    r'''\#.*|"""(?:\\[\s\S]|[^\\])*?(?:"{3,5}|\Z)|\'\'\'[\s\S]*?(?:'{3,5}|\Z)'''
    r"""|(?P<string>"(?:\\.|[^"\\\n])*+"|'[^'\n]*')(?P<key>[ \t]*[=.])?|["'].*"""
)
_JSON_STRING = re.compile(r'(?P<string>"(?:\\.|[^"\\\n])*+")(?P<key>\s*:)?|".*')
_TAG = re.compile("\ue000(\\d+),(\\d+)\ue000")


def from_yaml(source: Source) -> object:
    from lenses.readers import plain_yaml

    return plain_yaml.load(
        source.text, lambda node: Text(node.value, source, node.start_mark.index, node.end_mark.index)
    )


def from_toml(source: Source) -> object:
    import tomli  # tomllib, compiled

    return _tagged(source, "TOML", _TOML_STRING, tomli.loads)


def from_json(source: Source) -> object:
    import json

    return _tagged(source, "JSON", _JSON_STRING, json.loads)


def at(tree: object, route: str) -> list[Any]:
    """The values at a dotted route, where `*` is any key and `a|b` either. A list stands for each of its items."""
    found: list[Any] = [tree]
    for keys in _steps(route):
        mappings, found = found, []
        for each in mappings:
            if isinstance(each, dict):
                for value in each.values() if keys is None else map(each.get, keys):
                    if isinstance(value, list):
                        found += value
                    elif value:
                        found.append(value)
        if not found:
            break
    return found


@cache
def _steps(route: str) -> list[list[str] | None]:
    return [None if step == "*" else step.split("|") for step in route.split(".")]


def texts(tree: object, route: str) -> list[Text]:
    return [value for value in at(tree, route) if isinstance(value, Text) and value]


def leaves(tree: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Text]]:
    if isinstance(tree, Text):
        yield keys, tree
    elif isinstance(tree, list):
        for item in tree:
            yield from leaves(item, keys)
    elif isinstance(tree, dict):
        for key, value in tree.items():
            yield from leaves(value, (*keys, key))


def _tagged(source: Source, language: str, strings: re.Pattern[str], loads: Callable[[str], object]) -> object:
    """These parsers keep no positions, so each string value carries its own through them."""

    def tag(found: re.Match[str]) -> str:
        if not found["string"] or found["key"]:
            return found[0]
        return f"{found[0][0]}\ue000{found.start()},{found.end()}\ue000{found[0][1:]}"

    try:
        return _untag(loads(strings.sub(tag, source.text)), source, 0)
    except RecursionError:
        raise BadInput(f"it is nested deeper than the limit of {MAX_DEPTH}") from None
    except ValueError as error:
        reason = re.sub(r",? column \d+( \(char \d+\))?", "", _TAG.sub("", str(error)))
        raise BadInput(f"not valid {language}: {reason}") from None


def _untag(value: object, source: Source, depth: int) -> object:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {_TAG.sub("", key): _untag(item, source, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_untag(item, source, depth + 1) for item in value]
    if isinstance(value, str) and (tag := _TAG.match(value)):
        os.fsencode(value)  # JSON can spell half a character, which is in no path.
        return Text(value[tag.end() :], source, int(tag[1]), int(tag[2]))
    return value
