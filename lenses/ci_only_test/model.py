"""What the readers of GitHub's and GitLab's files yield."""

from collections.abc import Mapping
from typing import NamedTuple

from lenses.commands.model import ShellScript


class CiStep(NamedTuple):
    """One script of a CI job, and where it is written."""

    file: str
    line: int
    job: str
    script: ShellScript
    obstacle: str | None
    """Why it may not run on the owner's machine. A test with an obstacle is reported, and never filed."""
    starts_at_line: bool = True
    """Whether the script's text starts at `line`, so that its own lines can be counted from there."""


def first_obstacle(evidence: Mapping[str, object]) -> str | None:
    """Return the first of the reasons, which are the keys, whose evidence is true."""
    for reason, found in evidence.items():
        if found:
            return reason
    return None
