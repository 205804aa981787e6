"""Reading the file of `add --from`."""

import json
import re
import sys
from pathlib import Path

from fleet import files
from fleet.errors import BadInput
from fleet.typed_yaml import Document
from gate.verbs.adding import Draft

MAX_FILE_BYTES = 32 << 20
_UNLIKE_YAML = re.compile(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def read(source: str) -> list[Draft]:
    """A `source` of - is stdin."""
    data = (
        sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if source == "-" else files.read_bytes(Path(source), MAX_FILE_BYTES)
    )
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"stdin is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return Document(_as_yaml(files.decode(data, source)), source).read(list[Draft])


def _as_yaml(text: str) -> str:
    """JSON is YAML, but for the way that it escapes emoji and the characters that it leaves raw."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return _UNLIKE_YAML.sub(lambda match: "\\U" + format(ord(json.loads(f'"{match[0]}"')), "08x"), text)
