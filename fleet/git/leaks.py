"""The one search for secrets in commits, which stands before every commit that leaves the desk."""

from collections.abc import Iterable, Iterator, Sequence

from fleet.files import printable
from fleet.git import plain_copies
from fleet.git.command import Git
from fleet.git.new_objects import PIECE_BYTES, Piece, list_objects, read_objects
from fleet.secrets.mask import LONGEST_SPELLING, Mask
from fleet.secrets.shapes import TOKEN_BYTES

_BETWEEN_OBJECTS = b"\n;\n"
_A_NAME = "the name of a file"


def find_leak(git: Git, mask: Mask, tip: str, bases: Sequence[str]) -> str | None:
    """Return which secret the commits after `bases` and up to `tip` wrote where, or None.

    Every commit counts, with its message and its files' names. A secret that one of `bases` holds is no leak.
    """
    mask.refresh()
    listing = list_objects(git, tip, "--not", *bases)
    leaks = {match.value: f"it wrote {match.label} into {_A_NAME}" for match in mask.find(listing)}
    for batch in _batches(_readable(git, listing)):
        if all(match.value in leaks for match in mask.find(_joined(batch))):
            continue
        for piece in batch:
            for match in mask.find(piece.data):
                if piece.kind == "blob" or match.value not in leaks:
                    leaks[match.value] = f"it wrote {match.label} into {_place_of(piece, mask)}"
    if leaks and bases:
        for value in _secrets_at(git, mask, bases):
            leaks.pop(value, None)
            if not leaks:
                break
    return next(iter(leaks.values()), None)


def _secrets_at(git: Git, mask: Mask, commits: Sequence[str]) -> Iterator[bytes]:
    """Yield each secret that these commits hold anywhere. Their history is not read."""
    listing = list_objects(git, "--no-walk", *commits)
    yield from (match.value for match in mask.find(listing))
    for batch in _batches(_readable(git, listing)):
        yield from (match.value for match in mask.find(_joined(batch)))


def _readable(git: Git, listing: bytes) -> Iterator[Piece]:
    """Yield the listed objects, and after each blob that a filter made, its plain copy."""
    copies = plain_copies.kept_in(git.path)
    for piece in read_objects(git, listing):
        yield piece
        if piece.is_last and piece.oid in copies:
            with copies[piece.oid].open("rb") as content:
                for bytes_left in range(copies[piece.oid].stat().st_size, 0, -PIECE_BYTES):
                    yield piece._replace(data=content.read(PIECE_BYTES), is_last=bytes_left <= PIECE_BYTES)


def _batches(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """Group small objects, since one search of many is much faster than a search of each."""
    batch = []
    size = 0
    for piece in _overlapping(pieces):
        batch.append(piece)
        size += len(piece.data)
        if size >= PIECE_BYTES:
            yield batch
            batch = []
            size = 0
    yield batch


def _overlapping(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Start each piece of a large object with the end of the one before, and end none inside a token."""
    carried = b""
    for piece in pieces:
        data = carried + piece.data
        carried = b"" if piece.is_last else data[-LONGEST_SPELLING:]
        if carried:
            data = data[:-256] + data[-256:].rstrip(TOKEN_BYTES)
        yield piece._replace(data=data)


def _joined(batch: list[Piece]) -> bytes:
    return _BETWEEN_OBJECTS.join(piece.data for piece in batch)


def _place_of(piece: Piece, mask: Mask) -> str:
    if piece.kind == "blob":
        return printable(mask.text(piece.path))
    return _A_NAME if piece.kind == "tree" else f"the message of {piece.oid[:10]}"
