"""Setting one key in config.yaml, with every other character left as the owner typed it."""

from collections.abc import Sequence
from typing import Any

import yaml

from fleet import config, files
from fleet.errors import BadInput
from fleet.home import Home
from fleet.starter import spell
from fleet.typed_yaml import field_name


def set_key(home: Home, path: Sequence[str], value: Any, *, keep: bool = False) -> None:
    """With `keep`, a value that is already there stays. Nothing is saved unless the result is a valid config."""
    text = config.read(home).removesuffix("\n") + "\n"
    config.parse(text, home)
    root = yaml.compose(text, yaml.CBaseLoader)
    assert isinstance(root, yaml.MappingNode)
    edited = _within(text, root, path, value, keep=keep)
    try:
        config.parse(edited, home)
    except BadInput as error:
        raise BadInput(f"{'.'.join(path)} was not set: {error}") from None
    save(home, edited)


def save(home: Home, text: str) -> None:
    home.create()
    target = home.config.resolve()
    mode = target.stat().st_mode if target.exists() else 0o600
    files.replace(target, text.encode())
    target.chmod(mode)


def _within(text: str, mapping: yaml.MappingNode, path: Sequence[str], value: Any, *, keep: bool) -> str:
    name, *rest = path
    for key, old in mapping.value:
        if field_name(key.value) != field_name(name):
            continue
        if rest and isinstance(old, yaml.MappingNode):
            return _within(text, old, rest, value, keep=keep)
        if keep and not rest:
            return text
        return f"{text[: key.end_mark.index]}: {_inline(rest, value)}{text[max(end_of(old), key.end_mark.index + 1) :]}"
    pair = f"{name}: {_inline(rest, value)}"
    if mapping.flow_style:
        at = mapping.start_mark.index + 1
        return f"{text[:at]}{pair}{', ' if mapping.value else ''}{text[at:]}"
    indent = mapping.value[0][0].start_mark.column
    if not indent:
        block = f"{name}:\n  {rest[0]}: {_inline(rest[1:], value)}" if rest else pair
        return f"{text}{block}\n"
    at = text.index("\n", end_of(mapping) - 1) + 1
    return f"{text[:at]}{' ' * indent}{pair}\n{text[at:]}"


def end_of(node: yaml.Node) -> int:
    """Of its last value. A block's own end lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return end_of(last[1] if isinstance(node, yaml.MappingNode) else last)
    end: int = node.end_mark.index
    return end


def _inline(path: Sequence[str], value: Any) -> str:
    for name in reversed(path):
        value = {name: value}
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spell(key)}: {_inline((), item)}" for key, item in value.items()) + "}"
    return spell(value)
