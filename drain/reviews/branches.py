"""The branch name of verified work."""

import re

from drain.reviews import automation, forge_escape
from drain.workspace.base import Base
from fleet.git.clone import BRANCH_PREFIX
from fleet.git.own_objects import KEPT
from gate.model.entry import Entry, Review

_LONGEST_NAME = 70


def new_review(base: Base, wanted_name: str, *, start: str, tip: str) -> Review:
    """Reserve a branch for the work from `start` to `tip`, and return its review, which is yet to be published."""
    branch = reserve(base, wanted_name, tip)
    return Review(branch=branch, commit=tip, tip=tip, base=start, pushed=base.remote is not None)


def keep_work(base: Base, entry: Entry, *, start: str, commit: str, why: str) -> Review:
    """Keep work that did not become a review, and return the review that approving it would make."""
    base.mirror.keep(KEPT + entry.id, commit)
    return Review(
        branch=forge_escape.escape_branch(f"{BRANCH_PREFIX}{name_for(entry)}-{commit[:7]}"),
        commit=commit,
        tip=commit,
        base=start,
        pushed=base.remote is not None,
        flags=[f"you approved it although {why}", *automation.find_changes(base, start, commit).flags],
        waived=True,
    )


def reserve(base: Base, wanted_name: str, commit: str) -> str:
    """Pin `commit` under a branch name that was never used, so that a redo overwrites nothing. Returns the name."""
    name = f"{BRANCH_PREFIX}{wanted_name}"
    if base.remote:  # A forge remembers the requests of deleted branches, which another desk may have named alike.
        name = f"{name}-{commit[:7]}"
    taken = _taken_names(base)
    branch = forge_escape.escape_branch(name)
    number = 1
    while branch in taken:
        number += 1
        branch = forge_escape.escape_branch(f"{name}-{number}")
    base.mirror.pin(branch, commit)
    return branch


def name_for(entry: Entry) -> str:
    """Return the branch name that an entry's work would like: its id and the first words of its title."""
    words = re.findall(r"[a-z0-9]+", entry.title.lower())[:5]
    return "-".join([entry.id, *words])[:_LONGEST_NAME].rstrip("-")


def _taken_names(base: Base) -> set[str]:
    """Return the desk's branch names that are pinned, in the clone or on the remote."""
    prefixes = [f"refs/{place}/{BRANCH_PREFIX}" for place in ("pins", "heads", "remotes/origin")]
    taken = set()
    for git in (base.mirror.git, base.review_repository):
        for ref in git.text("for-each-ref", "--format=%(refname)", *prefixes).splitlines():
            taken.add(ref[ref.index(BRANCH_PREFIX) :])
    return taken
