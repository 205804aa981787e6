"""Reading and writing the desk's own small JSON files, such as pauses.json. Each file states its format's version."""

from pathlib import Path
from typing import TypeVar

import msgspec

from fleet import files
from fleet.errors import BadInput

FORMAT = 1
_MAX_BYTES = 1 << 24


class JsonRecord(msgspec.Struct, kw_only=True):
    """The base class of each file's schema. Declare subclasses with `kw_only=True`, so that `format` comes first."""

    format: int = FORMAT


RecordT = TypeVar("RecordT", bound=JsonRecord)


def read(path: Path, schema: type[RecordT], *, remedy: str = "correct the file or delete it") -> RecordT | None:
    """Return the record in `path`, or None if there is no such file.

    Raises BadInput for a newer format, and for a damaged file, whose message ends with `remedy`.
    """
    if not path.exists():
        return None
    text = files.decode(files.read_bytes(path, _MAX_BYTES), str(path))
    try:
        version = msgspec.json.decode(text, type=JsonRecord).format
        if version > FORMAT:
            raise BadInput(f"{path}: format {version} is newer than {FORMAT}; upgrade nightdesk")
        return msgspec.json.decode(text, type=schema)
    except msgspec.DecodeError as error:
        raise BadInput(f"{path}: {error}; {remedy}") from None


def write(path: Path, record: JsonRecord, *, mode: int | None = None) -> None:
    """Replace the file atomically with the record as indented JSON. With a `mode`, it never has wider permissions."""
    indented = msgspec.json.format(msgspec.json.encode(record))
    files.replace(path, indented + b"\n", mode=mode)
