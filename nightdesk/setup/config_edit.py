"""Editing config.yaml, with every other character left as the owner typed it.

A YAML library would drop the comments, so each edit is made on the text, at the positions that the parser gives.
The result is parsed again before anything is saved.
"""

import codecs
import json
import re
import stat
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import yaml
from msgspec import structs

from fleet import files
from fleet.config.settings import Chore, Settings
from fleet.errors import BadInput
from fleet.home import Home
from fleet.yaml.typed import YamlDocument, field_name
from nightdesk.runtime import config
from nightdesk.setup.example import Enrolment, project_item, spell, suggestion

_KeyPath = Sequence[str | int]


def set_key(home: Home, path: Sequence[str], value: Any, *, keep: bool = False) -> None:
    """Set the key at `path` and save, unless the result is no valid config. With `keep`, an existing value stays."""
    text = _with_last_newline(config.read(home))
    config.parse(text, home)  # A fault that is already there is not the new value's.
    edited = _with_key(text, _root(text), path, value, keep=keep)
    try:
        with files.utf8_only():
            spell(value).encode()
        config.parse(edited, home)
    except BadInput as error:
        raise BadInput(f"{'.'.join(path)} was not set: {error}") from None
    save(home, edited)


def has_key(home: Home, name: str) -> bool:
    """Whether a top-level key is written in the config, which must be valid."""
    return _find_pair(_root(config.read(home)), name) is not None


def read_with_projects_key(home: Home) -> str:
    """Return the config's text, with an empty list of projects added if it lacks that key."""
    text = config.read(home)
    root = YamlDocument(text, str(home.config)).root
    if root is None or (_is_block_mapping(root) and not _find_pair(root, "projects")):
        return f"{text.rstrip()}\nprojects: []\n".lstrip("\n")
    return text


def with_new_projects(home: Home, text: str, enrolments: list[Enrolment]) -> str:
    """Return `text` with projects appended. Raises BadInput if that would change any other setting."""
    if not enrolments:
        return text
    before = config.parse(text, home)
    old_count = len(before.projects)
    edited = _append_projects(_with_last_newline(text), enrolments)
    with suppress(BadInput):
        after = config.parse(edited, home)
        without_new = structs.replace(after, projects=after.projects[:old_count])
        if without_new == before and len(after.projects) == old_count + len(enrolments):
            return edited
    paths = ", ".join(enrolment.keys["path"] for enrolment in enrolments)
    raise BadInput(f"{home.config}: cannot add to 'projects' as it is written; add these by hand: {paths}")


def add_project_keys(home: Home, name: str, keys: dict[str, str], suggested: dict[str, str]) -> list[str]:
    """Save those of a project's keys that have no value yet, and return their names. Raises BadInput if it cannot.

    The comments in which `init` had `suggested` values go, and every other comment stays.
    """
    text = _with_last_newline(config.read(home))
    wanted = config.parse(text, home)
    project = wanted.project(name)
    index = wanted.projects.index(project)
    keys = {key: value for key, value in keys.items() if getattr(project, key) is None}
    wanted.projects[index] = structs.replace(project, **keys)
    own_comments = [suggestion(key, value) for key, value in [*suggested.items(), ("check", "")]]
    with suppress(BadInput, LookupError, yaml.YAMLError):
        text = _with_project_as_mapping(text, index)
        for key, value in keys.items():
            text = _with_key(text, _node_at(text, ["projects", index]), [key], value, keep=False)
        text = _without_comments_after(text, _node_at(text, ["projects", index]), own_comments)
        if config.parse(text, home) == wanted:
            save(home, text)
            return list(keys)
    lines = ", ".join(f"{key}: {spell(value)}" for key, value in keys.items())
    raise BadInput(f"{home.config}: cannot add to {name} as it is written; add these by hand: {lines}")


def add_chore_projects(home: Home, chore: str, names: list[str]) -> None:
    """Save more names in a chore's `projects`, whose comments stay. Raises BadInput if it cannot."""
    text = _with_last_newline(config.read(home))
    wanted = config.parse(text, home)
    wanted.chores[chore].projects.extend(names)
    with suppress(BadInput, LookupError, yaml.YAMLError):
        for name in names:
            text = _with_item(text, _node_at(text, ["chores", chore, "projects"]), name)
        if config.parse(text, home) == wanted:
            save(home, text)
            return
    raise BadInput(f"{home.config}: cannot add to {chore}'s projects as written; add these by hand: {', '.join(names)}")


def read_without_project(home: Home, name: str) -> str:
    """Return the config's text without a project, which also leaves the `projects` of other sections.

    A chore that `init` wrote for this project alone goes with it.
    """
    text = _with_last_newline(config.read(home))
    wanted = config.parse(text, home)
    index = wanted.projects.index(wanted.project(name))
    del wanted.projects[index]
    cuts: list[tuple[_KeyPath, int]] = [(["projects"], index)]
    own_chores = [key for key, chore in wanted.chores.items() if chore == Chore(use=key, projects=[name])]
    for key in own_chores:
        del wanted.chores[key]
    for path, names in _project_filters(wanted):
        if set(names) == {name}:
            where = ".".join(map(str, path))
            raise BadInput(
                f"{where} is only for {name}, and would then be for every project: change or delete it first"
            )
        while name in names:
            cuts.append(([*path, "projects"], names.index(name)))
            names.remove(name)
    with suppress(BadInput, LookupError, yaml.YAMLError):
        for key in own_chores:
            text = _without_key(text, _node_at(text, ["chores"]), key)
        for path, index in cuts:
            text = _without_item(text, _node_at(text, path), index)
        if config.parse(text, home) == wanted:
            return text
    raise BadInput(f"{name} cannot be cut cleanly out of {home.config}: delete it by hand, then run this again")


def save(home: Home, text: str) -> None:
    """Write the config whole. It keeps its permissions, byte order mark and line ends, and a symlink stays one."""
    home.create()
    target = home.config.resolve()
    mode = 0o600
    encoding = "utf-8"
    if target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
        before = target.read_bytes()
        if before.startswith(codecs.BOM_UTF8):
            encoding = "utf-8-sig"
        if b"\r\n" in before:
            text = text.replace("\n", "\r\n")
    files.replace(target, text.encode(encoding), mode=mode, sync=True)


def _with_key(text: str, mapping: yaml.Node, path: Sequence[str], value: Any, *, keep: bool) -> str:
    """Return `text` with the key at `path`, which starts in `mapping`, replaced or added."""
    name, *rest = path
    new_value = spell(_nested(rest, value))
    pair = _find_pair(mapping, name)
    if pair:
        key, old = pair
        if rest and isinstance(old, yaml.MappingNode):
            return _with_key(text, old, rest, value, keep=keep)
        if keep and not rest:
            return text
        after_colon = key.end_mark.index + 1
        return _splice(text, key.end_mark.index, max(_end_of(old), after_colon), f": {new_value}")
    if not _is_block_mapping(mapping):
        separator = ", " if mapping.value else ""
        return _insert(text, mapping.start_mark.index + 1, f"{name}: {new_value}{separator}")
    first_key, _ = mapping.value[0]
    indent = " " * first_key.start_mark.column
    if indent:
        return _insert(text, _next_line(text, _end_of(mapping) - 1), f"{indent}{name}: {new_value}\n")
    lines = f"{name}:\n  {rest[0]}: {spell(_nested(rest[1:], value))}\n" if rest else f"{name}: {new_value}\n"
    return _insert(text, _place_for_top_key(text, mapping, name), lines)


def _nested(path: Sequence[str], value: Any) -> Any:
    """Return `value` inside one dict for each name of `path`."""
    for name in reversed(path):
        value = {name: value}
    return value


def _place_for_top_key(text: str, root: yaml.Node, name: str) -> int:
    """Return where a new top-level key goes: below a comment that shows it, where the owner will look, or last."""
    comment = re.search(rf"^# {re.escape(name)}:.*\n(#  .*\n)*", text, re.MULTILINE)
    if not comment or comment.start() <= root.start_mark.index:
        return len(text)
    splits_a_value = any(key.start_mark.index < comment.end() <= _end_of(value) for key, value in root.value)
    return len(text) if splits_a_value else comment.end()


def _append_projects(text: str, enrolments: list[Enrolment]) -> str:
    """Return `text` with more projects in the style of its list, or unchanged where the list is written elsewhere."""
    root = _root(text)
    pair = _find_pair(root, "projects")
    if not pair:  # It was merged in with `<<`.
        return text
    key, projects = pair
    start = projects.start_mark.index
    end = projects.end_mark.index
    if start < key.start_mark.index:  # It is an alias.
        return text
    is_empty = not projects.value or text[start:end].lower() in ("~", "null")
    inline = ", ".join(json.dumps(enrolment.keys, ensure_ascii=False) for enrolment in enrolments)
    if isinstance(projects, yaml.SequenceNode) and projects.flow_style and not is_empty:
        return _insert(text, projects.value[-1].end_mark.index, f", {inline}")
    if not _is_block_mapping(root):
        return _splice(text, start, end, f"[{inline}]" if is_empty else f"[{text[start:end]}, {inline}]")
    items = "".join(map(project_item, enrolments))
    if is_empty:
        text = _without_value(text, start, end)
        indent = " " * (key.start_mark.column + 2)
        return _insert(text, _next_line(text, key.end_mark.index), textwrap.indent(items, indent))
    if not isinstance(projects, yaml.SequenceNode):
        return _append_projects(_with_dash(text, key, projects), enrolments)
    first_dash = re.compile(r"^( *)-\s", re.MULTILINE).search(text, key.end_mark.index)
    indent = first_dash[1] if first_dash else ""
    return _insert(text, _end_of_block(text, projects), textwrap.indent(items, indent))


def _with_dash(text: str, key: yaml.Node, item: yaml.Node) -> str:
    """Return `text` with a single item, which the schema lets stand without its dash, made a list of one."""
    start = item.start_mark.index
    if item.start_mark.line == key.start_mark.line:
        return f"{text[:start].rstrip(' ')}\n{' ' * key.start_mark.column}  - {text[start:]}"
    end = _end_of_block(text, item) if _is_block_mapping(item) else item.end_mark.index
    indented = textwrap.indent(text[start:end], "  ").lstrip(" ")
    return _splice(text, start, end, f"- {indented}")


def _project_filters(settings: Settings) -> Iterator[tuple[_KeyPath, list[str]]]:
    """Yield the path of each pack, lens, worker and chore, with its list of project names."""
    for index, pack in enumerate(settings.packs):
        yield ["packs", index], pack.projects
    for name, lens in settings.lenses.items():
        yield ["lenses", name], lens.projects
    for name, worker in settings.workers.items():
        yield ["workers", name], worker.projects
    for name, chore in settings.chores.items():
        yield ["chores", name], chore.projects


def _with_project_as_mapping(text: str, index: int) -> str:
    """Return `text` with a project that is only a path spelled out, so that it can take more keys."""
    item = _node_at(text, ["projects", index])
    if not isinstance(item, yaml.ScalarNode):
        return text
    start = item.start_mark.index
    before_on_line = text[:start].rpartition("\n")[2]
    if re.fullmatch(r" *- +", before_on_line):
        return _insert(text, start, "path: ")
    return _splice(text, start, item.end_mark.index, spell({"path": item.value}))


def _without_comments_after(text: str, node: yaml.Node, comments: list[str]) -> str:
    """Return `text` without these lines among the comments that directly follow a node."""
    start = _next_line(text, _end_of(node) - 1)
    following = re.findall(r"\A(?: +#.*\n)*", text[start:])[0]
    kept = [line for line in following.splitlines(keepends=True) if line.strip() not in comments]
    return _splice(text, start, start + len(following), "".join(kept))


def _without_key(text: str, mapping: yaml.Node, name: str) -> str:
    pair = _find_pair(mapping, name)
    if not pair:
        raise KeyError(name)
    key, value = pair
    if _is_block_mapping(mapping):
        return _splice(text, key.start_mark.index - key.start_mark.column, _next_line(text, _end_of(value) - 1), "")
    return text[: key.start_mark.index] + re.sub(r"\A\s*, *", "", text[_end_of(value) :])


def _with_item(text: str, items: yaml.Node, value: str) -> str:
    """Return `text` with a value at the end of a list that is not empty, in that list's style."""
    end = _end_of(items)
    if not isinstance(items, yaml.SequenceNode):  # The schema lets a single item stand without its dash.
        return _splice(text, items.start_mark.index, end, spell([items.value, value]))
    if items.flow_style:
        return _insert(text, _end_of(items.value[-1]), f", {spell(value)}")
    return _insert(text, _next_line(text, end - 1), f"{' ' * items.start_mark.column}- {spell(value)}\n")


def _without_item(text: str, items: yaml.Node, index: int) -> str:
    if not isinstance(items, yaml.SequenceNode):  # The schema lets a single item stand without its dash.
        return _without_value(text, items.start_mark.index, _end_of(items))
    start = items.value[index].start_mark.index
    end = _end_of(items.value[index])
    if items.flow_style:
        comma_after = re.match(r"\s*, *", text[end:])
        if comma_after:
            return _splice(text, start, end + comma_after.end(), "")
        return re.sub(r", *\Z", "", text[:start]) + text[end:]
    dash = list(re.finditer(r"^( *)-\s", text[:start], re.MULTILINE))[-1]
    # Comments indented deeper than the dash are the item's own, such as the `check` that `init` suggests.
    own_comments = rf"\A(?:{dash[1]} +#.*\n)*"
    following = text[_next_line(text, end - 1) :]
    return text[: dash.start()] + re.sub(own_comments, "", following)


def _root(text: str) -> yaml.Node:
    root: yaml.Node | None = yaml.compose(text, yaml.CBaseLoader)
    assert root is not None, "an empty config is refused before it is edited"
    return root


def _find_pair(mapping: yaml.Node, name: str) -> tuple[yaml.Node, yaml.Node] | None:
    """Return the key and the value called `name`, in any spelling that the config's reader accepts."""
    for key, value in mapping.value:
        if field_name(str(key.value)) == field_name(name):
            return key, value
    return None


def _node_at(text: str, path: _KeyPath) -> yaml.Node:
    """Return the value at `path`. Raises LookupError if it is not written there."""
    node = _root(text)
    for step in path:
        if isinstance(step, str):
            pair = _find_pair(node, step)
            if not pair:
                raise KeyError(step)
            _, node = pair
        elif isinstance(node, yaml.SequenceNode):
            node = node.value[step]
    return node


def _is_block_mapping(node: yaml.Node) -> bool:
    return isinstance(node, yaml.MappingNode) and not node.flow_style


def _end_of(node: yaml.Node) -> int:
    """Return where a node's last value ends. The parser's end of a block lies past the comments that follow it."""
    if _is_block_mapping(node):
        _, last_value = node.value[-1]
        return _end_of(last_value)
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end_of(node.value[-1])
    end: int = node.end_mark.index
    return end


def _end_of_block(text: str, block: yaml.Node) -> int:
    """Return the position after a block's last line and its indented comments, before the next key's comments."""
    lines = text[: block.end_mark.index].split("\n")[:-1]
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    return sum(len(line) + 1 for line in lines)


def _next_line(text: str, position: int) -> int:
    return text.index("\n", position) + 1


def _with_last_newline(text: str) -> str:
    return text.removesuffix("\n") + "\n"


def _splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]


def _insert(text: str, position: int, new: str) -> str:
    return _splice(text, position, position, new)


def _without_value(text: str, start: int, end: int) -> str:
    """Return `text` without a value and the spaces before it."""
    return text[:start].rstrip(" ") + text[end:]
