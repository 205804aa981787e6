"""Finding the commit that a worker submits with `finish`, and whether it may be published."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from drain.workspace.base import Base
from fleet.errors import BadInput
from fleet.git import discovery
from fleet.git.checkout import history_only
from fleet.git.clone import common_dir
from fleet.git.command import Git, GitError
from fleet.git.mirror import Mirror
from fleet.git.mirror_store import borrow
from fleet.git.work_size import TooLarge, WorkLimit, require_small_history
from gate.model.roles import Refused

_GIT_STREAMS_ABOVE = 512 << 20  # its default `core.bigFileThreshold`


class Submission(NamedTuple):
    """Where a worker says that its work is. With neither a `rev` nor a `bundle`, it is on the base."""

    rev: str | None = None
    bundle: Path | None = None


def find(base: Base, submission: Submission, cache: Path, *, remote_worker: bool) -> str:
    """Return the submitted commit, which the mirror can then read. Raises BadInput if there is none.

    A remote worker can name only what it sent or pushed, so it cannot have the owner's own work published.
    """
    if submission.bundle:
        with _scratch_mirror(base, cache, remote_worker=remote_worker) as scratch:
            return _from_bundle(base, scratch, submission.bundle, submission.rev)
    if not submission.rev:
        return base.commit
    if remote_worker:
        with _scratch_mirror(base, cache, remote_worker=True) as scratch:
            return _from_remote(base, scratch, submission.rev)
    return _from_this_machine(base, submission.rev)


def refuse_unpushed(base: Base, commit: str) -> None:
    """Raise Refused if the work holds commits of the owner's base branch that the remote does not have.

    That includes what the branch once held, and lost to an amend, a rebase or a force-push.
    """
    if not base.clone:
        return
    git = base.clone.git
    upstream = f"{base.project.remote}/{base.branch}"
    refs = [ref for ref in (f"refs/heads/{base.branch}", f"refs/remotes/{upstream}") if git.commit(ref)]
    if not refs:
        return
    tips = git.text("rev-list", "--no-walk", *refs, "--").split()
    earlier_tips = git.text("rev-list", "--walk-reflogs", *refs, "--").split()
    if _beyond_base(base, [commit]) & _beyond_base(base, [*tips, *earlier_tips]):
        raise Refused(
            f"{commit[:10]} holds commits that are or were on {base.branch} and that the remote does not have, and "
            f"the desk never publishes those. Cherry-pick the work onto a branch that starts from {upstream}",
            news=False,
        )


def _beyond_base(base: Base, tips: list[str]) -> set[str]:
    """Return the commits that `tips` reach and the base does not."""
    revisions = "".join(f"{revision}\n" for revision in [*tips, f"^{base.commit}"])
    return set(base.mirror.git.text("rev-list", "--ignore-missing", "--stdin", stdin=revisions.encode()).split())


@contextmanager
def _scratch_mirror(base: Base, cache: Path, *, remote_worker: bool) -> Iterator[Mirror]:
    """Yield a repository in which work arrives. For a remote worker it starts with the base's history alone.

    git takes an object that it can already read as received, so a private commit's id would stand for the commit.
    """
    with tempfile.TemporaryDirectory(dir=base.mirror.path) as folder:
        if remote_worker:
            yield history_only(base.mirror, base.commit, Path(folder, "work"), cache)
        else:
            scratch = Mirror.scratch(Path(folder), base.commit)
            borrow(scratch.path, base.mirror.path)
            yield scratch


def _from_remote(base: Base, scratch: Mirror, rev: str) -> str:
    commit = _fetch(base, rev, scratch)
    if not commit:
        raise BadInput(f"{rev!r} is no branch on the remote of {base.project.name}: push it, or send it with --bundle")
    _copy_to_mirror(base, scratch, [commit], "the branch")
    return commit


def _from_this_machine(base: Base, rev: str) -> str:
    """Look `rev` up where the worker is, then in the owner's clone, then on the remote, then in the mirror."""
    here = _current_repository()
    is_owners = here is not None and base.clone is not None and common_dir(here) == base.clone.common_dir
    commit = None
    if here:
        commit = here.commit(rev) if is_owners else _from_another_clone(base, here, rev)
    if not commit and not is_owners:
        commit = base.clone.git.commit(rev) if base.clone else base.mirror.git.commit(f"origin/{rev}")
    if not commit:
        commit = _fetch(base, rev)
    if not commit and rev != "HEAD":
        commit = base.mirror.git.commit(rev)
    if not commit:
        raise BadInput(f"{rev!r} is no commit of {base.project.name}, in the owner's clone or on its remote")
    return commit


def _current_repository() -> Git | None:
    """Return the repository that holds the current folder, where HEAD means what the worker means by it."""
    folder = discovery.find_working_tree(Path.cwd())
    with suppress(GitError):
        if folder and Git(folder).commit("HEAD"):
            return Git(folder)
    return None


def _from_another_clone(base: Base, here: Git, rev: str) -> str | None:
    """Return what `rev` means in the worker's own clone, or None if that is a clone of another project.

    The same name in the owner's clone would be other work.
    """
    roots = base.mirror.git.text("rev-list", "--max-parents=0", base.commit).split()
    if not any(here.commit(root) for root in roots):
        return None
    commit = here.commit(rev)
    if commit is None or base.mirror.git.commit(commit) or _fetch(base, rev) == commit:
        return commit
    raise BadInput(f"{rev!r} is {commit[:10]} here, in a clone that the desk does not read: push it, or use --bundle")


def _fetch(base: Base, rev: str, scratch: Mirror | None = None) -> str | None:
    """Fetch `rev` from the project's remote into `scratch` or the mirror. Returns its commit, or None if that fails."""
    mirror = scratch or base.mirror
    if base.remote:
        url: str | None = base.remote.url
        env = base.remote.environment
    else:
        url = base.project.url or base.review_repository.setting(f"remote.{base.project.remote}.url")
        env = None
    if not url or not rev.isprintable():
        return None
    scratch_ref = f"refs/incoming/{os.urandom(8).hex()}"
    try:
        mirror.fetch(url, f"+{rev}:{scratch_ref}", env)
        commit = mirror.git.commit(scratch_ref)
        mirror.delete_ref(scratch_ref)
    except GitError:
        return None
    return commit


def _from_bundle(base: Base, scratch: Mirror, bundle: Path, rev: str | None) -> str:
    """Unpack a bundle into the mirror. Returns the commit in it that `rev` names, or else its only head."""
    mirror = base.mirror
    heads = _unpack(base, scratch, bundle)
    _copy_to_mirror(base, scratch, heads.values(), "the bundle")
    if not rev:
        commits = {mirror.git.commit(head) for head in heads.values()}  # A head may be a tag.
        commit = commits.pop() if len(commits) == 1 else None
        if commit:
            return commit
    elif rev.isprintable():
        commit = mirror.git.commit(heads.get(rev.removeprefix("refs/heads/"), rev))
        if commit and any(mirror.contains(head, commit) for head in heads.values()):
            return commit
    raise BadInput(f"the bundle holds {', '.join(heads)}: name one with --rev")


def _copy_to_mirror(base: Base, scratch: Mirror, heads: Collection[str], source: str) -> None:
    """Copy what `heads` add to the base into the mirror, unless it is too large or incomplete."""
    try:
        require_small_history(scratch.git, heads, base.commit, WorkLimit.of(base.project.limits))
        for head in heads:
            scratch.send(head, base.commit, base.mirror.git)
    except TooLarge as error:
        raise Refused(f"{source} has {error}. You still hold the entry", news=False) from None
    except GitError as error:
        raise BadInput(f"{source} cannot be used: {error.cause}") from None


def _unpack(base: Base, scratch: Mirror, bundle: Path) -> dict[str, str]:
    """Unpack a bundle into `scratch`, and return the id of each head, by name."""
    limit = WorkLimit.of(base.project.limits)
    path = str(bundle.absolute())
    # A few bytes of a delta can ask for any amount of memory.
    bounded_memory = {"GIT_ALLOC_LIMIT": str(limit.bytes + _GIT_STREAMS_ABOVE)}
    try:
        listing = scratch.git.text("bundle", "unbundle", path, env=bounded_memory)
    except GitError as error:
        cause = error.cause.replace(path, bundle.name)
        if "prerequisite" in cause:
            cause += f" It must hold all that the work adds to {base.branch}, which is at {base.commit[:10]}"
        raise BadInput(f"the bundle cannot be used: {cause}") from None
    heads = {}
    for line in listing.splitlines():
        oid, _, ref = line.partition(" ")
        heads[ref.removeprefix("refs/heads/")] = oid
    return heads
