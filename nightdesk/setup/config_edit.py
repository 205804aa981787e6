"""Setting one key in config.yaml, with every other character left as the owner typed it."""

import codecs
import re
from collections.abc import Sequence
from typing import Any

import yaml

from fleet import files
from fleet.errors import BadInput
from fleet.home import Home
from fleet.yaml.typed import field_name
from nightdesk.runtime import config
from nightdesk.setup.example import spell


def set_key(home: Home, path: Sequence[str], value: Any, *, keep: bool = False) -> None:
    """With `keep`, a value that is already there stays. Nothing is saved unless the result is a valid config."""
    text = config.read(home).removesuffix("\n") + "\n"
    config.parse(text, home)
    root = yaml.compose(text, yaml.CBaseLoader)
    assert isinstance(root, yaml.MappingNode)
    edited = _within(text, root, path, value, keep=keep)
    try:
        with files.utf8_only():
            _inline((), value).encode()
        config.parse(edited, home)
    except BadInput as error:
        raise BadInput(f"{'.'.join(path)} was not set: {error}") from None
    save(home, edited)


def save(home: Home, text: str) -> None:
    """With the mode, the byte order mark and the line ends that the file had."""
    home.create()
    target = home.config.resolve()
    mode, before = (target.stat().st_mode, target.read_bytes()) if target.exists() else (0o600, b"")
    text = text.replace("\n", "\r\n") if b"\r\n" in before else text
    files.replace(target, text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"))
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
        at = _place_for(text, mapping, name)
        return f"{text[:at]}{block}\n{text[at:]}"
    at = text.index("\n", end_of(mapping) - 1) + 1
    return f"{text[:at]}{' ' * indent}{pair}\n{text[at:]}"


def _place_for(text: str, root: yaml.MappingNode, name: str) -> int:
    """Below the starter's comment on a top-level key, where the owner will look for it. Else at the end."""
    comment = re.search(rf"^# {re.escape(name)}:.*\n(#  .*\n)*", text, re.MULTILINE)
    if not comment or any(key.start_mark.index < comment.end() <= end_of(value) for key, value in root.value):
        return len(text)
    return comment.end() if comment.start() > root.start_mark.index else len(text)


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
