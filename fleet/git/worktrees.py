"""Which of a repository's worktrees use a branch."""

import os
from pathlib import Path

from fleet.git.clone import Clone

_REBASE_RECORDS = ("rebase-merge/head-name", "rebase-apply/head-name")


def checkout_of(clone: Clone, branch: str) -> Path | None:
    """Return the worktree that is on a branch. A bare repository is on none, and nor is a deleted worktree."""
    listing = os.fsdecode(clone.git.run("worktree", "list", "--porcelain", "-z").stdout)
    for record in listing.split("\0\0"):
        fields = record.split("\0")
        is_deleted = any(field.startswith("prunable") for field in fields)
        if f"branch refs/heads/{branch}" in fields and not is_deleted:
            return Path(fields[0].removeprefix("worktree "))
    return None


def is_being_rebased(clone: Clone, branch: str) -> bool:
    """Whether a rebase of the branch is under way. Its HEAD is detached, and its end or abort resets the branch."""
    git_dirs = [clone.common_dir, *clone.common_dir.glob("worktrees/*")]
    records = [git_dir / name for git_dir in git_dirs for name in _REBASE_RECORDS]
    wanted = os.fsencode(f"refs/heads/{branch}")
    return any(record.is_file() and record.read_bytes().strip() == wanted for record in records)


def is_in_use(clone: Clone, branch: str) -> bool:
    """Whether moving or deleting a branch would disturb one of the owner's worktrees."""
    return checkout_of(clone, branch) is not None or is_being_rebased(clone, branch)
