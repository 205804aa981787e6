"""The home's secrets.env, which gives a timer's bare environment the variables that a shell would have."""

import os
import re
from collections.abc import Mapping

from fleet import files
from fleet.config import withheld
from fleet.errors import BadInput
from fleet.home import Home

MAX_BYTES = 1 << 16  # Linux starts no program while one variable is longer than twice this.

_NAME = r"(?P<name>[A-Za-z_][A-Za-z0-9_]*)"
_DOUBLE_QUOTED = r'"(?P<double_quoted>[^"\0]*)"'
_SINGLE_QUOTED = r"'(?P<single_quoted>[^'\0]*)'"
_BARE = r"""(?P<bare>[^"'\s\0](?:\s*+[^\s\0])*?)"""
_COMMENT = r"\s++#.*"
_LINE = rf"(?:export\s+)?{_NAME}\s*=(?:\s*+(?:{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}|{_BARE}))??(?:{_COMMENT})?"
_HEADING = "# One NAME=value on each line, taken literally. A variable that is already set wins.\n"
_loaded: set[str] = set()  # the variables that the file has given this process


def load(home: Home) -> None:
    """Put the file's variables into this process's environment, unless they are already set.

    A bad line raises BadInput only after the good ones are in, so that the note about it can still be sent.
    """
    if not home.secrets.exists():
        return
    values = {}
    bad_lines = []
    text = files.read_text(home.secrets, MAX_BYTES)
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if not line or line.startswith("#"):
            continue
        match = re.fullmatch(_LINE, line)
        if match:
            value = match["double_quoted"] or match["single_quoted"] or match["bare"] or ""
            values[match["name"]] = os.fsdecode(value.encode())  # Programs get the file's bytes, in any locale.
        else:
            bad_lines.append(number)
    withheld.add(values)
    for name, value in values.items():
        if value and not os.environ.get(name):
            os.environ[name] = value
            _loaded.add(name)
    if bad_lines:
        raise BadInput(f"{home.secrets}:{bad_lines[0]}: this line is not NAME=value")


def environment_before_load() -> dict[str, str]:
    """Return this process's environment without what the file put there, for a process that reads the file anew."""
    return {name: value for name, value in os.environ.items() if name not in _loaded}


def create(home: Home) -> None:
    """Make the file if it is missing, and let only its owner read it."""
    if not home.secrets.exists():
        home.secrets.touch(0o600)
        home.secrets.write_text(_HEADING)
    home.secrets.chmod(0o600)


def add_missing(home: Home, variables: Mapping[str, str]) -> list[str]:
    """Append the variables that the file does not name yet and that fit on a line. Return their names."""
    create(home)
    text = files.read_text(home.secrets, MAX_BYTES)
    matches = [re.fullmatch(_LINE, line.strip()) for line in text.split("\n")]
    named = {match["name"] for match in matches if match}
    lines = {}
    for name, value in variables.items():
        quote = "'" if '"' in value else '"'
        if value and name not in named and value.isprintable() and quote not in value:
            lines[name] = f"{name}={quote}{value}{quote}\n"
    if lines:
        with home.secrets.open("a", encoding="utf-8") as file:
            file.write("" if text.endswith("\n") else "\n")
            file.writelines(lines.values())
    return list(lines)
