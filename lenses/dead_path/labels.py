"""Counts the links that name a label in place of a destination, such as `[text][label]` and `` `label`_ ``."""

import re
from collections import Counter
from typing import NamedTuple

_CODE = re.compile(r"<!--.*?(?:-->|\Z)|(`{1,9}|~~~).*?(?:\1|\Z)", re.DOTALL)
_DEFINITION = re.compile(r"^[ >]{0,20}\[([^][]{1,200})\]:", re.MULTILINE)
_FULL_USE = re.compile(r"(?<![\w\]])\[([^][]{0,500})\]\[([^][<]{0,200})\]")
_SHORT_USE = re.compile(r"(?<![\]\\])\[([^][]{1,200})\](?![\[(:])")
_RST_DEFINITION = re.compile(
    r"^ *\.\. +_`?([^:`\n]{1,200})`?:|`([^`<]{1,200})<[^`>]{1,500}>`_|^(\S.*)\n[=~^*#+\"'`-]{3,}\r?$", re.MULTILINE
)
_RST_USE = re.compile(r"`([^`<]{1,200})`_(?!_)|(?<!\S)([^\W_][\w.-]{0,80}(?<!_))_(?=[\s.,;:!?)]|\Z)")
_RST_ROLE = re.compile(r":(?:ref|any):`([^`]{1,300})`")


class LabelUses(NamedTuple):
    """How often a document uses each label."""

    defined: Counter[str]  # The document defines it, or Sphinx looks for it in the whole site.
    undefined: Counter[str]
    bracketed: Counter[str]  # Undefined too, but written like ordinary text in brackets.


def count_label_uses(text: str, *, is_rst: bool) -> LabelUses:
    """Count the uses of labels in a document's text."""
    if is_rst:
        definitions = {_key("".join(groups)) for groups in _RST_DEFINITION.findall(text)}
        uses = [_key(phrase or word) for phrase, word in _RST_USE.findall(text)]
        roles = [_key(label) for label in _RST_ROLE.findall(text)]
        defined = Counter([label for label in uses if label in definitions] + roles)
        return LabelUses(defined, Counter(label for label in uses if label not in definitions), Counter())
    # Code keeps its words, since a label may be written as code, and loses its brackets.
    prose = _CODE.sub(lambda code: re.sub(r"[][]", " ", code[0]), text)
    definitions = {_key(label) for label in _DEFINITION.findall(prose)}
    full = [_key(label or shown) for shown, label in _FULL_USE.findall(prose)]
    short = [_key(label) for label in _SHORT_USE.findall(prose)]
    return LabelUses(
        defined=Counter(label for label in full + short if label in definitions),
        undefined=Counter(label for label in full if label not in definitions),
        bracketed=Counter(label for label in short if label not in definitions),
    )


def _key(label: str) -> str:
    return " ".join(label.casefold().split())
