"""The home's secrets.env, which gives a timer's bare environment the variables that a shell would have."""

import os
import re

from fleet import files
from fleet.errors import BadInput
from fleet.home import Home

MAX_BYTES = 1 << 16  # Linux starts no program while one variable is longer than twice this.
_VALUE = r""""([^"\0]*)"|'([^'\0]*)'|([^"'\s\0](?:\s*+[^\s\0])*?)"""
_LINE = rf"(?:export\s+)?([A-Za-z_][A-Za-z0-9_]*)\s*=(?:\s*+(?:{_VALUE}))??(?:\s++#.*)?"
_HEADING = "# One NAME=value on each line, taken literally. A variable that is already set wins.\n"


def load(home: Home) -> None:
    """Into this process's environment. The good lines count even beside a bad one, so that the note can be sent."""
    if not home.secrets.exists():
        return
    values, bad = {}, []
    text = files.read_text(home.secrets, MAX_BYTES)
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if match := re.fullmatch(_LINE, line):
            values[match[1]] = os.fsdecode((match[2] or match[3] or match[4] or "").encode())  # in any locale
        else:
            bad.append(number)
    os.environ.update({name: value for name, value in values.items() if value and not os.environ.get(name)})
    if bad:
        raise BadInput(f"{home.secrets}:{bad[0]}: this line is not NAME=value")


def create(home: Home) -> None:
    """Make the file if it is missing, and keep it for its owner's eyes only."""
    if not home.secrets.exists():
        home.secrets.touch(0o600)
        home.secrets.write_text(_HEADING)
    home.secrets.chmod(0o600)
