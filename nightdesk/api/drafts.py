"""Reading the file of `add --from`."""

import re
import sys
from pathlib import Path

import msgspec

from fleet import files
from fleet.errors import BadInput
from fleet.yaml.typed import YamlDocument
from gate.verbs.adding import Draft

MAX_BYTES = 32 << 20
_UNLIKE_YAML = r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|[\x7f-\x9f\u2028\u2029\ufffe\uffff]"


def read(source: str) -> tuple[list[Draft], list[str]]:
    """The drafts, and the file and line of each. A `source` of - is stdin."""
    name = "stdin" if source == "-" else source
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if source == "-" else files.read_bytes(Path(source), MAX_BYTES)
    if len(data) > MAX_BYTES:
        raise BadInput(f"stdin: larger than the limit of {MAX_BYTES:,} bytes")
    document = YamlDocument(_as_yaml(files.decode(data, name)), name)
    return document.read(list[Draft]), document.places()


def _as_yaml(text: str) -> str:
    """JSON is YAML, but for the way that it escapes emoji and the characters that it leaves raw."""
    if not re.search(_UNLIKE_YAML, text):
        return text
    try:
        msgspec.json.decode(text, type=msgspec.Raw)  # Checks it, and builds nothing.
    except (msgspec.DecodeError, RecursionError):
        return text
    return re.sub(rf"\\\\|{_UNLIKE_YAML}", lambda match: f"\\U{ord(_character(match[0])):08x}", text)


def _character(spelled: str) -> str:
    return msgspec.json.decode(f'"{spelled}"', type=str)
