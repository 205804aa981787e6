"""Loads YAML, TOML and JSON as trees of dicts and lists whose strings know their place, and selects values in them."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from fleet.errors import BadInput
from lenses.dead_path.configs.source import ConfigSource, LocatedString, is_literal

MAX_DEPTH = 50

# These set `string` for a one-line string, and `key` too if it is a key. The other branches step over comments,
# strings of several lines and strings that never end.
_TOML_STRING = re.compile(
    r'''\#.*|"""(?:\\[\s\S]|[^\\])*?(?:"{3,5}|\Z)|\'\'\'[\s\S]*?(?:'{3,5}|\Z)'''
    r"""|(?P<string>"(?:\\.|[^"\\\n])*+"|'[^'\n]*')(?P<key>[ \t]*[=.])?|["'].*"""
)
_JSON_STRING = re.compile(r'(?P<string>"(?:\\.|[^"\\\n])*+")(?P<key>\s*:)?|".*')
# A string's start and end, between two private-use characters.
_POSITION_TAG = re.compile("\ue000(\\d+),(\\d+)\ue000")
_COLUMN_IN_ERROR = re.compile(r",? column \d+( \(char \d+\))?")


def load_yaml(source: ConfigSource) -> object:
    from lenses.readers import plain_yaml  # The YAML library is slow to import.

    return plain_yaml.load(
        source.text, lambda node: LocatedString(node.value, source, node.start_mark.index, node.end_mark.index)
    )


def load_toml(source: ConfigSource) -> object:
    import tomli  # It is tomllib, compiled. Only a repository with a TOML manifest pays for the import.

    return _load_with_positions(source, "TOML", _TOML_STRING, tomli.loads)


def load_json(source: ConfigSource) -> object:
    import json  # Nothing else in this lens needs it.

    return _load_with_positions(source, "JSON", _JSON_STRING, json.loads)


def values_at(tree: object, selector: str) -> list[Any]:
    """Return the values at a dotted path of keys, where `*` is any key and `a|b` either.

    A list stands for each of its items, so `jobs.*.steps.run` gives the script of every step of every job.
    """
    values: list[Any] = [tree]
    for keys in _parse_selector(selector):
        values = _child_values(values, keys)
        if not values:
            break
    return values


def strings_at(tree: object, selector: str) -> list[LocatedString]:
    """Return those of `values_at` that are strings, and not empty."""
    values = values_at(tree, selector)
    if not values:  # Most selectors find nothing, and a workflow is asked thousands of times.
        return values
    return [value for value in values if isinstance(value, LocatedString) and value]


def literal_paths_at(tree: object, *selectors: str) -> Iterator[LocatedString]:
    """Yield the strings at each selector that are plain relative paths."""
    for selector in selectors:
        yield from filter(is_literal, strings_at(tree, selector))


def walk_strings(tree: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], LocatedString]]:
    """Yield every string value in the tree, after the keys that lead to it."""
    if isinstance(tree, LocatedString):
        yield keys, tree
    elif isinstance(tree, list):
        for item in tree:
            yield from walk_strings(item, keys)
    elif isinstance(tree, dict):
        for key, value in tree.items():
            yield from walk_strings(value, (*keys, key))


@cache
def _parse_selector(selector: str) -> list[list[str] | None]:
    """Return the keys that each step of a selector allows, or None for a step that allows any."""
    return [None if step == "*" else step.split("|") for step in selector.split(".")]


def _child_values(parents: list[Any], keys: list[str] | None) -> list[Any]:
    children = []
    for parent in parents:
        if not isinstance(parent, dict):
            continue
        for key in keys or parent:
            if key not in parent:
                continue
            value = parent[key]
            if isinstance(value, list):
                children += value
            elif value:
                children.append(value)
    return children


def _load_with_positions(
    source: ConfigSource, language: str, string_pattern: re.Pattern[str], loads: Callable[[str], object]
) -> object:
    """Parse with `loads`, which keeps no positions: each string value carries its own through it, in a tag."""
    tagged_text = string_pattern.sub(_add_position_tag, source.text)
    try:
        return _locate_strings(loads(tagged_text), source, depth=0)
    except RecursionError:
        raise BadInput(f"it is nested deeper than the limit of {MAX_DEPTH}") from None
    except ValueError as error:
        reason = _without_tags(str(error))
        reason = _COLUMN_IN_ERROR.sub("", reason)  # The tags have shifted the columns.
        raise BadInput(f"not valid {language}: {reason}") from None


def _add_position_tag(match: re.Match[str]) -> str:
    """Return the matched text, with a tag after its opening quote if it is a string value."""
    text = match[0]
    if not match["string"] or match["key"]:
        return text
    return f"{text[0]}\ue000{match.start()},{match.end()}\ue000{text[1:]}"


def _without_tags(text: str) -> str:
    return _POSITION_TAG.sub("", text) if "\ue000" in text else text


def _locate_strings(value: object, source: ConfigSource, depth: int) -> object:
    """Return the tree with each tagged string turned into a LocatedString."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {_without_tags(key): _locate_strings(item, source, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_locate_strings(item, source, depth + 1) for item in value]
    if not isinstance(value, str):
        return value
    tag = _POSITION_TAG.match(value)
    if not tag:
        return value
    value.encode(errors="surrogateescape")  # Raises ValueError at half a character, which only JSON can spell.
    return LocatedString(value[tag.end() :], source, int(tag[1]), int(tag[2]))
