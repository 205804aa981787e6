"""Merging two versions of a text that is cut into named pieces, each of one kind."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

from drain.harness.model import Kind, Kinds, Splice


class Piece(NamedTuple):
    """A stretch of text, or of smaller pieces. `key` finds the same piece in the other version."""

    key: str
    kind: Kind
    text: str = ""
    children: Sequence["Piece"] = ()


_Key = tuple[str, Kind, int]


def splice_pieces(old: Sequence[Piece], new: Sequence[Piece]) -> Splice:
    return partial(_merge, old, new)


def lines_of(text: str) -> list[str]:
    """Return the lines, each with a newline at its end. Unlike `splitlines`, this breaks at nothing else."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _merge(old: Sequence[Piece], new: Sequence[Piece], kinds: Kinds) -> str:
    """Take the pieces of the chosen kinds from `new`, and the others from `old`."""
    old_pieces = _by_key(old)
    new_pieces = _by_key(new)
    texts = []
    for key in _kept_keys(list(old_pieces), list(new_pieces), kinds):
        old_piece = old_pieces.get(key)
        new_piece = new_pieces.get(key)
        piece = new_pieces[key] if key[1] in kinds else old_pieces[key]
        if piece.children and old_piece != new_piece:
            texts.append(_merge(_children(old_piece), _children(new_piece), kinds))
        else:
            texts.append(_whole_text(piece))
    return "".join(texts)


def _children(piece: Piece | None) -> Sequence[Piece]:
    return piece.children if piece else ()


def _whole_text(piece: Piece) -> str:
    return piece.text + "".join(map(_whole_text, piece.children))


def _by_key(pieces: Sequence[Piece]) -> dict[_Key, Piece]:
    seen: Counter[tuple[str, Kind]] = Counter()
    numbered = {}
    for piece in pieces:
        seen[piece.key, piece.kind] += 1
        numbered[piece.key, piece.kind, seen[piece.key, piece.kind]] = piece
    return numbered


def _kept_keys(old: list[_Key], new: list[_Key], kinds: Kinds) -> Iterator[_Key]:
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            yield from old[old_start:old_end]
        else:
            yield from (key for key in old[old_start:old_end] if key[1] not in kinds)
            yield from (key for key in new[new_start:new_end] if key[1] in kinds)
