"""Splits the arguments of another program into flags and operands, knowing only which of its flags take a value."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class SplitArguments(NamedTuple):
    """`flags` are pairs of a name and a value, which is empty for a switch. `rest` is what was left unread."""

    flags: list[tuple[str, str]]
    operands: list[str]
    rest: list[str]

    def values(self, names: str) -> list[str]:
        """Return the value of each use of these flags. `names` are separated by spaces."""
        return [value for flag, value in self.flags if flag in names.split()]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def last(self, names: str, default: str = "") -> str:
        values = self.values(names)
        return values[-1] if values else default


def split_arguments(
    words: Sequence[str], value_flags: Collection[str], *, stop_at_operand: bool = False
) -> SplitArguments:
    """Split `words`. `rest` gets what follows `--`, or with `stop_at_operand` all from the first operand on."""
    split = SplitArguments([], [], [])
    unread = iter(words)
    for word in unread:
        flag, equals, value = word.partition("=")
        if word == "--":
            split.rest.extend(unread)
        elif not word.startswith("-") and stop_at_operand:
            split.rest.extend([word, *unread])
        elif not word.startswith("-"):
            split.operands.append(word)
        elif flag in value_flags and not equals:
            split.flags.append((flag, next(unread, "")))
        elif word[:2] in value_flags and not equals:  # -Cfolder
            split.flags.append((word[:2], word[2:]))
        else:
            split.flags.append((flag, value))
    return split
