"""Reading traces/<night>.jsonl. The journal is its only writer."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import chain, dropwhile
from pathlib import Path

import msgspec

from fleet.errors import BadInput, DeskError
from gate.model.events import FORMAT, AnyEvent, NightClosed, NightOpened, Window

_FILE_NAME = re.compile(r"\d{4}-\d\d-\d\d\.jsonl")
_DECODER = msgspec.json.Decoder(AnyEvent)


class Header(msgspec.Struct):
    """The fields that every event has, of whatever type or format."""

    v: int
    seq: int


def paths(folder: Path, since: str = "") -> list[Path]:
    """Return the trace's files, oldest first, from the night or the file name `since` on."""
    names = [name for name in _file_names(folder) if name >= since and _FILE_NAME.fullmatch(name)]
    return [folder / name for name in sorted(names)]


def newest(folder: Path) -> Path | None:
    """Return the trace's newest file, or None if it has none."""
    for name in sorted(_file_names(folder), reverse=True):
        if _FILE_NAME.fullmatch(name):
            return folder / name
    return None


def _file_names(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a year of Paths takes a millisecond)


def lines(path: Path, offset: int = 0) -> Iterator[bytes]:
    """Yield a trace file's lines that are not blank, from the byte `offset` on."""
    with path.open("rb") as file:
        file.seek(offset)
        yield from (line for line in file if not line.isspace())


def decode(line: bytes) -> AnyEvent | None:
    """Return a line's event, or None for a torn line or an event that this version does not know."""
    try:
        event: AnyEvent = _DECODER.decode(line.removeprefix(BOM_UTF8))
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        return None
    return event if event.v <= FORMAT else None


def read(line: bytes, path: Path) -> AnyEvent | None:
    """Return the same as `decode`, but fail on a newer format: going on without its events gives wrong answers."""
    event = decode(line)
    if event is None:
        line_header = header(line)
        if line_header and line_header.v > FORMAT:
            raise DeskError(f"{path}: format {line_header.v} is newer than {FORMAT}; upgrade nightdesk")
    return event


def header(line: bytes) -> Header | None:
    """Return a line's format and `seq`, or None if the line is torn."""
    try:
        return msgspec.json.decode(line.removeprefix(BOM_UTF8), type=Header)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
        return None


def matching(files: Iterable[Path], pattern: re.Pattern[bytes]) -> Iterator[AnyEvent]:
    """Yield the readable events whose line has the pattern, oldest first. No other line is decoded."""
    for path in files:
        for line in filter(pattern.search, lines(path)):
            event = decode(line)
            if event:
                yield event


def backwards(files: list[Path], *, refuse_newer: bool = False) -> Iterator[AnyEvent | None]:
    """Yield every event, newest first, and None for a line that cannot be read.

    A file is read only when the caller gets that far back.
    """
    for path in reversed(files):
        for line in reversed(list(lines(path))):
            yield read(line, path) if refuse_newer else decode(line)


def read_night_window(folder: Path, night: str | None = None, *, closed_only: bool = False) -> Window | None:
    """Return the events that the note of `night` covers, by default those of the last night that ran.

    With `closed_only`, all that follows the last closing event is left out, such as a run that is still going.
    """
    files = paths(folder)
    # A night that ran past 18:00, or under a clock that was set back, wrote to a later file than its own.
    while night and files and files[-1].stem > night and not _mentions_night(files[-1], night):
        files.pop()
    return read_window_in(files, night, closed_only=closed_only)


def read_window_in(files: list[Path], night: str | None, *, closed_only: bool = False) -> Window | None:
    """Return the same as `read_night_window`, from these files of the trace."""
    events = backwards(files, refuse_newer=True)
    if closed_only:
        events = dropwhile(lambda event: not isinstance(event, NightClosed), events)
    found = _collect_window(events, night)
    if found:
        found.latest = _latest_night_closed_between(found, files)
    return found


def read_window_of_file(path: Path) -> Window:
    """Return the events of the last night in one file. If the file is a home's, its day before is read from there."""
    if not path.is_file():
        raise BadInput(f"{path}: no such trace file")
    earlier_files = []
    if _FILE_NAME.fullmatch(path.name):
        earlier_files = [other for other in paths(path.parent) if other.name < path.name]
    own_events = list(backwards([path], refuse_newer=True))
    if not any(own_events):
        raise BadInput(f"{path}: it holds no event that this version of nightdesk can read")
    if not any(isinstance(event, NightOpened | NightClosed) for event in own_events):
        raise BadInput(f"{path}: no night ran in this trace")
    found = _collect_window(chain(own_events, backwards(earlier_files, refuse_newer=True)), night=None)
    assert found is not None
    found.latest = _latest_night_closed_between(found, [*earlier_files, path])
    return found


def _mentions_night(path: Path, night: str) -> bool:
    return f'"night":"{night}"'.encode() in path.read_bytes()


def _latest_night_closed_between(found: Window, files: list[Path]) -> str | None:
    """Return the latest closed night that lies between a window's previous night and its own, if there is one.

    It may be in any later file: once the clock has been ahead, everything is written to the file of that date.
    """
    if found.previous is None:
        return None
    previous_night = found.previous.night
    gap = date.fromisoformat(found.night) - date.fromisoformat(previous_night)
    if gap.days <= 1:
        return None
    later_files = [path for path in files if previous_night < path.stem]
    closed_nights = (event.night for event in backwards(later_files) if isinstance(event, NightClosed))
    return max((night for night in closed_nights if previous_night < night < found.night), default=None)


def _collect_window(newest_first: Iterable[AnyEvent | None], night: str | None) -> Window | None:
    """Walk back to the last run of `night`, or of any night, and collect events until another night's close."""
    events: list[AnyEvent] = []
    unreadable = 0
    reached_night = False
    previous = None
    for event in newest_first:
        if event is None:
            unreadable += 1
            continue
        if not reached_night and isinstance(event, NightOpened | NightClosed):
            if night not in (None, event.night):
                events.clear()  # They belong to a later night.
                continue
            night = event.night
            reached_night = True
            if isinstance(event, NightClosed):
                events.clear()  # What followed the close belongs to the next note.
        elif isinstance(event, NightClosed) and event.night != night:
            previous = event
            break
        events.append(event)
    if not (night and reached_night):
        return None
    return Window(night, events[::-1], previous, unreadable)
