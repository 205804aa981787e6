"""Reading a repository's JSON5, or JSON with comments, as dicts and lists, within the limits for one file."""

from typing import Any

from lenses.readers.limits import MAX_JSON5_BYTES, bounded, check_size


def load(text: str) -> Any:
    """Return the document's value. Raises ValueError if it is malformed, and PastLimit if it costs too much."""
    import json5  # Slow to import, and few repositories have such a file.

    check_size(len(text), MAX_JSON5_BYTES)
    with bounded(len(text)):
        return json5.loads(text)
