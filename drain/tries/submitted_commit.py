"""Which commit a worker hands in, and whether it may be published."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from drain.workspace.base import Base
from fleet.errors import BadInput
from fleet.git import discovery
from fleet.git.clone import common_dir
from fleet.git.command import Git, GitError
from gate.model.roles import Refused


class Submission(NamedTuple):
    """Where the work is. With neither, it is on the base."""

    rev: str | None = None
    bundle: Path | None = None


def find(base: Base, work: Submission, *, afar: bool) -> str:
    """A worker from `afar` names only what it sent or pushed, and so cannot have the owner's own work published."""
    if work.bundle:
        return _from_bundle(base, work.bundle, work.rev)
    assert work.rev
    if afar:
        return _pushed(base, work.rev)
    here = _repository_here()
    own = here if here and base.clone and common_dir(here) == base.clone.common_dir else None
    if here and not own and (theirs := _in_another_clone(base, here, work.rev)):
        return theirs
    commit = (own or base.clone.git).commit(work.rev) if base.clone else base.mirror.git.commit(f"origin/{work.rev}")
    commit = commit or _fetched(base, work.rev)
    if commit := commit or (base.mirror.git.commit(work.rev) if work.rev != "HEAD" else None):
        return commit
    raise BadInput(f"{work.rev!r} is no commit of {base.project.name}, in the owner's clone or on its remote")


def _pushed(base: Base, rev: str) -> str:
    if commit := _fetched(base, rev):
        return commit
    raise BadInput(f"{rev!r} is no branch on the remote of {base.project.name}: push it, or send it with --bundle")


def _fetched(base: Base, rev: str) -> str | None:
    remote = base.remote
    url = remote.url if remote else base.project.url or base.shelf.setting(f"remote.{base.project.remote}.url")
    if url and rev.isprintable():
        landing_ref = f"refs/incoming/{os.urandom(8).hex()}"
        with suppress(GitError):
            base.mirror.fetch(url, f"+{rev}:{landing_ref}", remote.environment if remote else None)
            commit = base.mirror.git.commit(landing_ref)
            base.mirror.git.run("update-ref", "-d", landing_ref)
            return commit
    return None


def _repository_here() -> Git | None:
    """The one that the worker is in, where HEAD means what the worker means by it."""
    folder = discovery.enclosing(Path.cwd())
    with suppress(GitError):
        return Git(folder) if folder and Git(folder).commit("HEAD") else None
    return None


def _in_another_clone(base: Base, here: Git, rev: str) -> str | None:
    """The same name in the owner's clone would be other work. None where `here` is of another project."""
    roots = base.mirror.git.text("rev-list", "--max-parents=0", base.commit).split()
    if not (any(map(here.commit, roots)) and (commit := here.commit(rev))):
        return None
    if base.mirror.git.commit(commit) or _fetched(base, rev) == commit:
        return commit
    raise BadInput(f"{rev!r} is {commit[:10]} here, in a clone that the desk does not read: push it, or use --bundle")


def _from_bundle(base: Base, bundle: Path, rev: str | None) -> str:
    try:
        lines = base.mirror.git.text("bundle", "unbundle", str(bundle.absolute())).splitlines()
    except GitError as error:
        raise BadInput(
            f"the bundle cannot be used: {error.cause.replace(str(bundle.absolute()), bundle.name)}"
        ) from None
    heads = {name.removeprefix("refs/heads/"): oid for oid, _, name in (line.partition(" ") for line in lines)}
    commit = rev and rev.isprintable() and base.mirror.git.commit(heads.get(rev.removeprefix("refs/heads/"), rev))
    if commit and any(base.mirror.contains(head, commit) for head in heads.values()):
        return commit
    commits = {base.mirror.git.commit(head) for head in heads.values()}  # A head may be a tag.
    if not rev and len(commits) == 1 and (only := commits.pop()):
        return only
    raise BadInput(f"the bundle holds {', '.join(heads)}: name one with --rev")


def refuse_unpushed(base: Base, commit: str) -> None:
    """Also what the base once held, and lost to an amend, a rebase or a force-push."""
    if not base.clone:
        return
    upstream, git = f"{base.project.remote}/{base.branch}", base.clone.git
    refs = [ref for ref in (f"refs/heads/{base.branch}", f"refs/remotes/{upstream}") if git.commit(ref)]
    tips = [git.text("rev-list", walk, *refs, "--") for walk in ("--no-walk", "--walk-reflogs") if refs]

    def beyond_base(*commits: str) -> set[str]:
        listed = "".join(f"{oid}\n" for oid in [*" ".join(commits).split(), f"^{base.commit}"]).encode()
        return set(base.mirror.git.text("rev-list", "--ignore-missing", "--stdin", stdin=listed).split())

    if beyond_base(commit) & beyond_base(*tips):
        raise Refused(
            f"{commit[:10]} holds commits that are or were on {base.branch} and that the remote does not have, and "
            f"the desk never publishes those. Cherry-pick the work onto a branch that starts from {upstream}",
            news=False,
        )
