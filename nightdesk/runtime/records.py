"""The timer's own JSON files in the home."""

from pathlib import Path
from typing import TypeVar

import msgspec

from fleet import files
from fleet.errors import BadInput

FORMAT = 1
_MAX_BYTES = 1 << 24


class JsonRecord(msgspec.Struct, kw_only=True):
    format: int = FORMAT


R = TypeVar("R", bound=JsonRecord)


def read(path: Path, schema: type[R]) -> R | None:
    if not path.exists():
        return None
    text = files.decode(files.read_bytes(path, _MAX_BYTES), str(path))
    try:
        if (version := msgspec.json.decode(text, type=JsonRecord).format) > FORMAT:
            raise BadInput(f"{path}: format {version} is newer than {FORMAT}; upgrade nightdesk")
        return msgspec.json.decode(text, type=schema)
    except msgspec.DecodeError as error:
        raise BadInput(f"{path}: {error}; correct the file or delete it") from None


def write(path: Path, record: JsonRecord) -> None:
    files.replace(path, msgspec.json.format(msgspec.json.encode(record)) + b"\n")
