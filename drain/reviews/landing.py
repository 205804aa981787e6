"""The commit message and the branch name of verified work."""

import itertools
import re

from drain.reviews import forge_escape
from drain.workspace.base import Base
from fleet.git.clone import OURS
from gate.model.entry import Entry


def reserve(base: Base, wanted: str, commit: str) -> str:
    """Pin `commit` under a branch name that was never used, so that a redo overwrites nothing."""
    if base.remote:  # A forge remembers the requests of deleted branches, which another desk may have named alike.
        wanted = f"{wanted}-{commit[:7]}"
    places = (f"refs/{place}/{OURS}" for place in ("pins", "heads", "remotes/origin"))
    listing = ("for-each-ref", "--format=%(refname)", *places)
    refs = [*base.mirror.git.text(*listing).splitlines(), *base.shelf.text(*listing).splitlines()]
    taken = {ref[ref.index(OURS) :] for ref in refs}
    names = (
        forge_escape.branch(f"{OURS}{wanted}" + (f"-{number}" if number > 1 else "")) for number in itertools.count(1)
    )
    branch = next(name for name in names if name not in taken)
    base.mirror.pin(branch, commit)
    return branch


def branch_for(entry: Entry) -> str:
    words = re.findall(r"[a-z0-9]+", entry.title.lower())[:5]
    return "-".join([entry.id, *words])[:70].rstrip("-")


def message_for(entry: Entry, how: str, subject: str | None = None) -> str:
    body = forge_escape.text(f"{how}\n\nNightdesk-Entry: {entry.id}")
    return f"{forge_escape.line(subject or entry.title, 100)}\n\n{body}\n"
