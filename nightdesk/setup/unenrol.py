"""The text of config.yaml without one project, and with every other character as the owner typed it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import yaml

from fleet.config.settings import Settings
from fleet.errors import BadInput
from fleet.home import Home
from fleet.yaml.typed import field_name
from nightdesk.runtime import config
from nightdesk.setup.config_edit import end_of

_Path = Sequence[str | int]


def without(home: Home, name: str) -> str:
    text = config.read(home).removesuffix("\n") + "\n"
    wanted = config.parse(text, home)
    index = wanted.projects.index(wanted.project(name))
    del wanted.projects[index]
    cuts: list[tuple[_Path, int]] = [(["projects"], index)]
    for path, names in _lists_of_projects(wanted):
        if set(names) == {name}:
            where = ".".join(map(str, path))
            raise BadInput(
                f"{where} is only for {name}, and would then be for every project: change or delete it first"
            )
        while name in names:
            cuts.append(([*path, "projects"], names.index(name)))
            names.remove(name)
    with suppress(BadInput, LookupError, yaml.YAMLError):
        for path, index in cuts:
            text = _cut(text, _find(text, path), index)
        if config.parse(text, home) == wanted:
            return text
    raise BadInput(f"{name} cannot be cut cleanly out of {home.config}: delete it by hand, then run this again")


def _lists_of_projects(settings: Settings) -> Iterator[tuple[_Path, list[str]]]:
    for index, pack in enumerate(settings.packs):
        yield ["packs", index], pack.projects
    yield from ((["lenses", name], lens.projects) for name, lens in settings.lenses.items())
    yield from ((["workers", name], worker.projects) for name, worker in settings.workers.items())


def _find(text: str, path: _Path) -> yaml.Node:
    node = yaml.compose(text, yaml.CBaseLoader)
    assert node is not None
    for step in path:
        if isinstance(step, str):
            node = {field_name(key.value): value for key, value in node.value}[field_name(step)]
        elif isinstance(node, yaml.SequenceNode):
            node = node.value[step]
    return node


def _cut(text: str, listed: yaml.Node, index: int) -> str:
    if not isinstance(listed, yaml.SequenceNode):  # The schema lets a single item stand without its dash.
        return text[: listed.start_mark.index].rstrip(" ") + text[end_of(listed) :]
    start, end = listed.value[index].start_mark.index, end_of(listed.value[index])
    if not listed.flow_style:
        dashes = [dash.start() for dash in re.finditer(r"^ *-\s", text[:start], re.MULTILINE)]
        indent = text.index("-", dashes[-1]) - dashes[-1]
        own_comments = rf"\A(?: {{{indent + 1},}}#.*\n)*"  # such as the `check` that `init` suggests
        return text[: dashes[-1]] + re.sub(own_comments, "", text[text.index("\n", end - 1) + 1 :])
    if comma := re.match(r"\s*, *", text[end:]):
        return text[:start] + text[end + comma.end() :]
    return re.sub(r", *\Z", "", text[:start]) + text[end:]
