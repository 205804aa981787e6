"""Setting keys in YAML front matter, with every other character left as the owner typed it.

Dumping the whole mapping again would lose comments and spelling. So the parser's events are used to find where each
top-level key stands, and only those stretches of the text are replaced. The mapping may be in block style, with a key
on each line, or in flow style, as `{key: value, ...}`.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from fleet.yaml.typed import field_name

_LINE_BREAKS = "\n\x85\u2028\u2029"  # as YAML counts them


def rewrite(
    text: str, changes: Mapping[str, Any], defaults: Mapping[str, Any], save_as_former: Collection[str] = ()
) -> str:
    """Return `text` with `changes` made, where None removes a key, and with those `defaults` that have no key yet.

    The old value of a key in `save_as_former`, or one that an alias refers to, stays in the text as `former_<key>`.
    """
    if not text:
        return _dump_block({**defaults, **changes}, indent="") + "\n"
    return _MappingText(text).rewrite(changes, defaults, save_as_former)


class _Splice(NamedTuple):
    """New text for the stretch from `start` to `end`."""

    start: int
    end: int
    text: str


class _KeySpan:
    """Where a top-level key and its value stand in the text."""

    def __init__(self, key_event: Any) -> None:
        self.name = field_name(getattr(key_event, "value", ""))
        self.start: int = key_event.start_mark.index
        self.key_end: int = key_event.end_mark.index
        self.end = self.key_end
        self.anchors = {key_event.anchor}
        self._gaps: list[slice] = []  # the stretches between its scalars, which may hold comments

    def extend(self, event: Any, *, in_flow: bool) -> None:
        """Grow the span by one event. A block collection's end is ignored: it lies past the comments that follow."""
        start = event.start_mark.index
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
            self.anchors.add(event.anchor)
        if isinstance(event, yaml.ScalarEvent | yaml.AliasEvent) or in_flow:
            self._gaps.append(slice(self.end, start))
            self.end = event.end_mark.index
        if getattr(event, "style", None) in ("|", ">"):
            self._gaps.append(slice(start, None))  # To the end of a block scalar's first line, for its comment.

    def comments(self, text: str) -> Iterator[str]:
        """Yield the comments inside the value. A gap with no end runs to the end of its line."""
        for gap in self._gaps:
            stop = _line_end(text, gap.start) if gap.stop is None else gap.stop
            yield from re.findall(f"#[^{_LINE_BREAKS}]*", text[gap.start : stop])


class _MappingText:
    """The text of a YAML mapping, with the span of each top-level key."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans: list[_KeySpan] = []
        self._aliased_anchors: set[str] = set()
        events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        mapping_start = next(event for event in events if isinstance(event, yaml.MappingStartEvent))
        self._is_flow = bool(mapping_start.flow_style)
        while not isinstance(key_event := next(events), yaml.MappingEndEvent):
            self._spans.append(self._read_value(key_event, events))
        self._indent = "  " if self._is_flow else _indent_of_line(text, self._spans[0].start)
        self._keys = {span.name for span in self._spans}
        # With a merge key, a key that is merely left out would take the merged value. It must be set to null.
        self._has_merge_key = "<<" in self._keys

    def _read_value(self, key_event: Any, events: Iterator[Any]) -> _KeySpan:
        """Consume the events of one key's value, and return the span of both."""
        span = _KeySpan(key_event)
        in_flow_by_depth = [False]
        for event in events:
            if isinstance(event, yaml.CollectionStartEvent):
                in_flow_by_depth.append(bool(event.flow_style))
            elif isinstance(event, yaml.AliasEvent):
                self._aliased_anchors.add(str(event.anchor))
            span.extend(event, in_flow=in_flow_by_depth[-1])
            if isinstance(event, yaml.CollectionEndEvent):
                in_flow_by_depth.pop()
            if len(in_flow_by_depth) == 1:
                break
        return span

    def rewrite(self, changes: Mapping[str, Any], defaults: Mapping[str, Any], save_as_former: Collection[str]) -> str:
        added = {key: value for key, value in {**defaults, **changes}.items() if key not in self._keys}
        pieces = []
        copied_to = 0
        for span in self._spans:
            if span.name not in changes:
                continue
            if span.name in save_as_former or span.anchors & self._aliased_anchors:
                splice = self._rename_to_former(span)
                added[span.name] = changes[span.name]
            elif self._is_flow:
                splice = self._replace_in_flow(span, changes[span.name])
            else:
                splice = self._replace_in_block(span, changes[span.name])
            pieces += [self._text[copied_to : splice.start], splice.text]
            copied_to = splice.end
        if not self._has_merge_key:
            added = {key: value for key, value in added.items() if value is not None}
        insert_at = max(copied_to, self._spans[-1].end) if self._is_flow else len(self._text)
        pieces += [self._text[copied_to:insert_at], self._text_of_new_keys(added), self._text[insert_at:]]
        return "".join(pieces)

    def _rename_to_former(self, span: _KeySpan) -> _Splice:
        """Keep the old value in place, under a name that no key has yet."""
        name = f"former_{span.name}"
        while name in self._keys:
            name = f"former_{name}"
        return _Splice(span.start, span.key_end, name)

    def _replace_in_flow(self, span: _KeySpan, value: Any) -> _Splice:
        comments = self._comment_lines(span)
        if comments:
            comments = f" {comments}"  # A comment must follow a space.
        return _Splice(span.start, span.end, comments + _dump_flow({span.name: value}))

    def _replace_in_block(self, span: _KeySpan, value: Any) -> _Splice:
        """Replace the key's lines. None removes them, unless a comment or a merge key needs the key to stay."""
        text = self._text
        comments = self._comment_lines(span)
        end = span.end if text[span.end - 1] in _LINE_BREAKS else _line_end(text, span.end) + 1
        trailing_comment = text[span.end : end].strip()
        # If the key went, this comment could come to follow a block scalar and be read as a part of it.
        comment_follows = text[end:].lstrip().startswith("#")
        key_must_stay = self._has_merge_key or comments or trailing_comment or comment_follows
        if value is None and not key_must_stay:
            return _Splice(span.start - len(self._indent), end, "")
        new_text = comments + _dump_block({span.name: value}, self._indent)
        if trailing_comment:
            new_text += f"  {trailing_comment}"
        return _Splice(span.start, end, f"{new_text}\n")

    def _comment_lines(self, span: _KeySpan) -> str:
        """Return the comments from inside the old value, as lines that go above the new one."""
        return "".join(f"{comment}\n{self._indent}" for comment in span.comments(self._text))

    def _text_of_new_keys(self, values: dict[str, Any]) -> str:
        if self._is_flow:
            return "".join(f",\n  {_dump_flow({key: value})}" for key, value in values.items())
        return f"{self._indent}{_dump_block(values, self._indent)}\n" if values else ""


def _line_end(text: str, start: int) -> int:
    """Return the index of the first line break at or after `start`."""
    return next(index for index in range(start, len(text)) if text[index] in _LINE_BREAKS)


def _indent_of_line(text: str, index: int) -> str:
    """Return the spaces that start the line on which `index` lies."""
    line_start = max(text.rfind(line_break, 0, index) for line_break in _LINE_BREAKS) + 1
    before = text[line_start:index]
    return " " * (len(before) - len(before.lstrip(" ")))


class _Dumper(yaml.CSafeDumper):
    """A dumper that writes no aliases, and escapes line breaks: written raw, some of them are read back as others."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def _dump_block(values: dict[str, Any], indent: str) -> str:
    """Return the values as lines, of which all but the first start with `indent`."""
    return _dump(values, flow=False).replace("\n", f"\n{indent}")


def _dump_flow(values: dict[str, Any]) -> str:
    """Return the values as the inside of `{...}`."""
    return _dump(values, flow=True)[1:-1]


def _dump(values: dict[str, Any], *, flow: bool) -> str:
    text: str = yaml.dump(
        values, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=-1, default_flow_style=flow
    )
    return text.removesuffix("\n")
