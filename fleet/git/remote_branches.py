"""Asking a remote for its branches, without fetching anything."""

from pathlib import Path
from typing import NamedTuple

from fleet.errors import DeskError
from fleet.git.clone import object_format_of
from fleet.git.command import Environment, Git


class RemoteBranches(NamedTuple):
    """A remote's branches, each with its commit. `default` is None where the remote's HEAD names none of them."""

    default: str | None
    commits: dict[str, str]
    object_format: str


def list_remote_branches(folder: Path, url: str, env: Environment = None) -> RemoteBranches:
    """Return the branches of the remote at `url`. Raises DeskError if it has no commits.

    git runs in `folder`, which need not be a repository, with the user's own credentials and URL rewrites.
    """
    git = Git(folder)
    listing = git.text(
        "ls-remote", "--symref", "--end-of-options", url, "HEAD", "refs/heads/*", env=git.login(url, env)
    )
    if not listing:
        raise DeskError("the remote is empty: it has no commits yet")
    lines = listing.split("\n")
    default = None
    commits = {}
    for line in lines:
        value, _, ref = line.partition("\t")
        if value.startswith("ref: "):  # A symbolic ref. Its commit is on the next line.
            if ref == "HEAD":
                default = value.removeprefix("ref: ").removeprefix("refs/heads/")
        elif ref.startswith("refs/heads/"):
            commits[ref.removeprefix("refs/heads/")] = value
    last_commit = lines[-1].partition("\t")[0]
    return RemoteBranches(default, commits, object_format_of(last_commit))
