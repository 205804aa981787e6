"""Reading traces/<night>.jsonl. The journal is its only writer."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain
from pathlib import Path

import msgspec

from fleet.errors import BadInput, DeskError
from gate.model.events import FORMAT, AnyEvent, NightClosed, NightOpened, Window

_NAME = re.compile(r"\d{4}-\d\d-\d\d\.jsonl")
_DECODER = msgspec.json.Decoder(AnyEvent)


class Header(msgspec.Struct):
    """What every event has, of whatever type or format."""

    v: int
    seq: int


def paths(folder: Path, since: str = "") -> list[Path]:
    """The trace's files, oldest first, from the night or the file name `since` on."""
    return [
        folder / name for name in sorted(name for name in _names(folder) if name >= since and _NAME.fullmatch(name))
    ]


def newest(folder: Path) -> Path | None:
    return next((folder / name for name in sorted(_names(folder), reverse=True) if _NAME.fullmatch(name)), None)


def _names(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a year of Paths takes a millisecond)


def lines(path: Path, offset: int = 0) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(offset)
        yield from (line for line in file if not line.isspace())


def decode(line: bytes) -> AnyEvent | None:
    """None for a torn line, or an event that this version does not know."""
    try:
        event: AnyEvent = _DECODER.decode(line.removeprefix(BOM_UTF8))
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        return None
    return event if event.v <= FORMAT else None


def read(line: bytes, path: Path) -> AnyEvent | None:
    """As `decode`, but a newer format is refused: to go on without its events would give a wrong answer."""
    event = decode(line)
    if not event and (found := header(line)) and found.v > FORMAT:
        raise DeskError(f"{path}: format {found.v} is newer than {FORMAT}; upgrade nightdesk")
    return event


def header(line: bytes) -> Header | None:
    try:
        return msgspec.json.decode(line.removeprefix(BOM_UTF8), type=Header)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        return None


def backwards(files: list[Path], *, refuse_newer: bool = False) -> Iterator[AnyEvent | None]:
    """Every event, newest first. Only as many files are read as the caller goes back."""
    for path in reversed(files):
        for line in reversed(list(lines(path))):
            yield read(line, path) if refuse_newer else decode(line)


def window(folder: Path, night: str | None = None) -> Window | None:
    """What the note of `night` tells, by default of the last night that ran."""
    files = paths(folder)
    # A night that ran past 18:00, or under a clock that was set back, wrote to a later file than its own.
    while night and files and files[-1].stem > night and f'"night":"{night}"'.encode() not in files[-1].read_bytes():
        files.pop()
    found = _window(backwards(files, refuse_newer=True), night)
    return found and _with_latest(found, files)


def window_of_file(path: Path) -> Window:
    """The last night in one file. Its day before is read from the file beside it, where it is one of a home's."""
    if not path.is_file():
        raise BadInput(f"{path}: no such trace file")
    earlier = [other for other in paths(path.parent) if other.name < path.name] if _NAME.fullmatch(path.name) else []
    own = list(backwards([path], refuse_newer=True))
    if not any(own):
        raise BadInput(f"{path}: it holds no event that this version of nightdesk can read")
    if not any(isinstance(event, NightOpened | NightClosed) for event in own):
        raise BadInput(f"{path}: no night ran in this trace")
    found = _window(chain(own, backwards(earlier, refuse_newer=True)), None)
    assert found is not None
    return _with_latest(found, [*earlier, path])


def _with_latest(found: Window, files: list[Path]) -> Window:
    """It may be in any later file: once the clock has been ahead, all is written to the file of that date."""
    previous = found.previous
    if previous and (date.fromisoformat(found.night) - date.fromisoformat(previous.night)).days > 1:
        later = backwards([path for path in files if previous.night < path.stem])
        closed = (event.night for event in later if isinstance(event, NightClosed))
        found.latest = max((night for night in closed if previous.night < night < found.night), default=None)
    return found


def _window(newest_first: Iterable[AnyEvent | None], night: str | None) -> Window | None:
    events: list[AnyEvent] = []
    unreadable, found, previous = 0, False, None
    for event in newest_first:
        if event is None:
            unreadable += 1
            continue
        if not found and isinstance(event, NightOpened | NightClosed):
            if night not in (None, event.night):
                events.clear()
                continue
            night, found = event.night, True
            if isinstance(event, NightClosed):
                events.clear()
        elif isinstance(event, NightClosed) and event.night != night:
            previous = event
            break
        events.append(event)
    return Window(night, events[::-1], previous, unreadable) if night and found else None
