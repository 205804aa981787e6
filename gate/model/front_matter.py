"""Setting keys in front matter, with every other character left as the owner typed it."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import yaml

from fleet.yaml.typed import field_name

_BREAKS = "\n\x85\u2028\u2029"  # as YAML counts them


class _Dumper(yaml.CSafeDumper):
    """Line breaks are escaped: written raw, some of them are read back as others."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


class _Pair:
    """A top-level key and its value, as places in the text."""

    def __init__(self, key: Any) -> None:
        self.name = field_name(getattr(key, "value", ""))
        self.start: int = key.start_mark.index
        self.key_end: int = key.end_mark.index
        self.end = self.key_end
        self.anchors = {key.anchor}
        self.gaps: list[slice] = []  # what lies between its scalars, and so may hold comments

    def take(self, event: Any, *, in_flow: bool) -> None:
        """The end of a block collection lies past the comments that follow it, so it does not count."""
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
            self.anchors.add(event.anchor)
        if isinstance(event, yaml.ScalarEvent | yaml.AliasEvent) or in_flow:
            self.gaps.append(slice(self.end, start))
            self.end = end
        if getattr(event, "style", None) in ("|", ">"):
            self.gaps.append(slice(start, None))

    def comments(self, text: str) -> Iterator[str]:
        """A gap without an end is a block scalar's first line."""
        for gap in self.gaps:
            stop = _line_end(text, gap.start) if gap.stop is None else gap.stop
            yield from re.findall(f"#[^{_BREAKS}]*", text[gap.start : stop])


def rewrite(text: str, changes: Mapping[str, Any], defaults: Mapping[str, Any], kept: Collection[str] = ()) -> str:
    """Make `changes`, where None removes a key, and add those `defaults` that have no key yet.

    A value that is `kept`, or that an alias refers to, stays in the text under the name `former_<key>`.
    """
    if not text:
        return _dump({**defaults, **changes}, "") + "\n"
    return _Layout(text).rewrite(changes, defaults, kept)


class _Layout:
    def __init__(self, text: str) -> None:
        self._text = text
        self._pairs: list[_Pair] = []
        self._aliases: set[str] = set()
        events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self._flow = bool(next(event for event in events if isinstance(event, yaml.MappingStartEvent)).flow_style)
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            self._pairs.append(self._pair(key, events))
        first = self._pairs[0].start
        before = text[max(text.rfind(sign, 0, first) for sign in _BREAKS) + 1 : first]
        self._indent = "  " if self._flow else " " * (len(before) - len(before.lstrip(" ")))

    def _pair(self, key: Any, events: Iterator[Any]) -> _Pair:
        pair, flows = _Pair(key), [False]
        for event in events:
            if isinstance(event, yaml.CollectionStartEvent):
                flows.append(bool(event.flow_style))
            elif isinstance(event, yaml.AliasEvent):
                self._aliases.add(str(event.anchor))
            pair.take(event, in_flow=flows[-1])
            if isinstance(event, yaml.CollectionEndEvent):
                flows.pop()
            if len(flows) == 1:
                break
        return pair

    def rewrite(self, changes: Mapping[str, Any], defaults: Mapping[str, Any], kept: Collection[str]) -> str:
        names = {pair.name for pair in self._pairs}
        merges = "<<" in names  # A key that is merely left out would then take the merged value.
        added = {key: value for key, value in {**defaults, **changes}.items() if key not in names}
        pieces, at = [], 0
        for pair in (pair for pair in self._pairs if pair.name in changes):
            if pair.name in kept or pair.anchors & self._aliases:
                name = f"former_{pair.name}"
                while name in names:
                    name = f"former_{name}"
                start, end, new = pair.start, pair.key_end, name
                added[pair.name] = changes[pair.name]
            else:
                start, end, new = self._replacement(pair, changes[pair.name], needed=merges)
            pieces += [self._text[at:start], new]
            at = end
        added = {key: value for key, value in added.items() if value is not None or merges}
        last = max(at, self._pairs[-1].end) if self._flow else len(self._text)
        return "".join([*pieces, self._text[at:last], self._addition(added), self._text[last:]])

    def _addition(self, values: dict[str, Any]) -> str:
        if self._flow:
            return "".join(f",\n  {_dump({key: value}, None)}" for key, value in values.items())
        return f"{self._indent}{_dump(values, self._indent)}\n" if values else ""

    def _replacement(self, pair: _Pair, value: Any, *, needed: bool) -> tuple[int, int, str]:
        """Comments from inside the old value go above the new one."""
        text = self._text
        new = "".join(f"{comment}\n{self._indent}" for comment in pair.comments(text))
        if self._flow:
            return pair.start, pair.end, f"{new and ' '}{new}{_dump({pair.name: value}, None)}"
        end = pair.end if text[pair.end - 1] in _BREAKS else _line_end(text, pair.end) + 1
        remark = text[pair.end : end].strip()
        # A comment that came to follow a block scalar could be read as a part of it.
        if value is None and not (needed or new or remark or text[end:].lstrip().startswith("#")):
            return pair.start - len(self._indent), end, ""
        return pair.start, end, f"{new}{_dump({pair.name: value}, self._indent)}{remark and '  '}{remark}\n"


def _line_end(text: str, start: int) -> int:
    return next(index for index in range(start, len(text)) if text[index] in _BREAKS)


def _dump(values: dict[str, Any], indent: str | None) -> str:
    """As lines, of which all but the first have `indent`; without one, as the inside of `{...}`."""
    flow = indent is None
    text: str = yaml.dump(
        values, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=-1, default_flow_style=flow
    ).removesuffix("\n")
    return text[1:-1] if flow else text.replace("\n", f"\n{indent}")
