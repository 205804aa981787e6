"""The base class of the config's sections, and the types of value that they share.

A type's `title` is what an error says was expected.
"""

import re
from typing import Annotated

from msgspec import Meta, Struct

from fleet.yaml.typed import UNSPLIT

Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f/]{1,100}\Z", title="a name on one line, without a slash")]
Variable = Annotated[str, Meta(pattern=r"^[^=\s$,]+\Z", title="a variable's name, without its value")]
Class = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9-]{0,39}\Z", title="a name of small letters, digits and dashes")]
Size = Annotated[
    str,
    Meta(
        pattern=r"^(\d{1,9}(\.\d+)? ?([Ll]ines?|[Ww]ords?|[Bb]ytes?|([kKmM]i?)?[bB])|off)\Z",
        title="a size such as 200 lines, 1500 words or 32kB; or off",
    ),
]
Arguments = Annotated[list[str], UNSPLIT]
Port = Annotated[int, Meta(ge=1, le=65535, title="a port's number, from 1 to 65535")]
Count = Annotated[int, Meta(ge=0, title="a whole number, 0 or more")]
Hour = Annotated[str, Meta(pattern=r"^([01]?\d|2[0-3]):[0-5]\d\Z", title="a time of day such as 06:30")]


def doc(text: str) -> Meta:
    """Return the annotation that describes a key to the user, in the reference and the starter config."""
    return Meta(description=text)


class Section(Struct, kw_only=True, forbid_unknown_fields=True):
    """A part of the config, in which an unknown key is an error."""


def check_pattern(pattern: str) -> None:
    """Raise ValueError unless `pattern` could be a line of a .gitignore."""
    from pathspec import GitIgnoreSpec  # Slow to import, and most configs have no pattern.

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        raise ValueError(f"{pattern!r} is not a pattern that a .gitignore could hold") from None
