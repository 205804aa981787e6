"""Fetching into the mirror those files of the base that a blobless or treeless clone has left on its remote."""

from drain.workspace.remote import Remote
from fleet.errors import DeskError
from fleet.git import own_objects
from fleet.git.clone import Clone
from fleet.git.command import GitError
from fleet.git.mirror import Mirror

_FILLED = "refs/filled"  # the last base whose files the mirror has, all of them


def fill(mirror: Mirror, clone: Clone, commit: str, remote: Remote | None) -> None:
    """Make every file of `commit` readable in the mirror. The clone gets nothing. Raises DeskError if that fails.

    The commits since the last base are filled too, as merged work and a first bad commit are sought among them.
    """
    if not clone.is_partial:
        return
    last = mirror.git.commit(_FILLED)
    if last == commit:
        return
    missing = _list_missing(mirror, "--no-walk", commit)
    if last and mirror.merge_base(last, commit):
        missing |= _list_missing(mirror, commit, f"^{last}")
    if missing:
        _fetch(mirror, clone, sorted(missing), remote)
    mirror.git.run("update-ref", _FILLED, commit)
    own_objects.hold_refs(mirror.git)


def _list_missing(mirror: Mirror, *revisions: str) -> set[str]:
    listing = mirror.git.text("rev-list", "--objects", "--no-object-names", "--missing=print", *revisions, "--")
    return {line[1:] for line in listing.split() if line.startswith("?")}


def _fetch(mirror: Mirror, clone: Clone, missing: list[str], remote: Remote | None) -> None:
    problem = "it is a partial clone, and the files that it lacks cannot be fetched"
    url = remote.url if remote else clone.promisor_address()
    if not url:
        raise DeskError(f"{problem}: it has no remote for them")
    try:
        mirror.fetch_objects(url, missing, remote.environment if remote else clone.ssh_environment())
    except GitError as error:
        raise DeskError(f"{problem}: {error.cause}") from None
