"""Reading which Python releases are yanked from the warnings of uv and Poetry. Both install them all the same."""

import re

from drain.locks.versions import Move, new_releases
from lenses.advisory.ecosystems import PYPI
from lenses.advisory.versions import normalize_name

_WARNING = re.compile(r"(?:`|install of )([\w.-]+)(?:==| )([\w.+!-]+)(?:`| \(\S+\)) is yanked")


def warned_of(printed: str, moves: list[Move]) -> list[str]:
    """Return the name and version of each new release that this output calls yanked."""
    yanked = {(normalize_name(PYPI, name), version) for name, version in _WARNING.findall(printed)}
    return [f"{name} {version}" for name, version in new_releases(moves) if (name, version) in yanked]
