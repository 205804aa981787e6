"""Reading the file of `add --from`, which is YAML or JSON."""

import re
import sys
from pathlib import Path

import msgspec

from fleet import files
from fleet.errors import BadInput
from fleet.yaml.typed import YamlDocument
from gate.verbs.adding import Draft

MAX_BYTES = 32 << 20

# JSON is YAML, with two exceptions: how it escapes emoji, and some characters that it leaves raw.
_SURROGATE_PAIR = r"\\u[dD][89abAB]..\\u[dD][c-fC-F].."
_RAW_CHARACTER = r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]"
_JSON_ONLY = f"{_SURROGATE_PAIR}|{_RAW_CHARACTER}"
_ESCAPED_BACKSLASH = r"\\\\"


def read(source: str) -> tuple[list[Draft], list[str]]:
    """Return the drafts in the file `source`, and the file and line of each. A `source` of - is stdin."""
    if source == "-":
        name = "stdin"
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadInput(f"stdin: larger than the limit of {MAX_BYTES:,} bytes")
    else:
        name = source
        data = files.read_bytes(Path(source), MAX_BYTES)
    document = YamlDocument(_as_yaml(files.decode(data, name)), name)
    return document.read(list[Draft]), document.places()


def _as_yaml(text: str) -> str:
    """Return JSON with the spellings that YAML would misread escaped. Other text is returned as it is."""
    if not re.search(_JSON_ONLY, text) or not _is_json(text):
        return text
    # An escaped backslash is matched too, so that its second half cannot pass for the start of an escape.
    return re.sub(f"{_ESCAPED_BACKSLASH}|{_JSON_ONLY}", _yaml_escape, text)


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)  # Raw checks the syntax, and builds nothing.
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _yaml_escape(json_spelling: re.Match[str]) -> str:
    character = msgspec.json.decode(f'"{json_spelling[0]}"', type=str)
    return f"\\U{ord(character):08x}"
