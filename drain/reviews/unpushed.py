"""Merged work that is on the owner's base, and not yet on their remote."""

from drain.workspace.base import Base


def reminder(base: Base) -> str | None:
    """Return what to tell the owner if merged work is still unpushed."""
    remote_branch = _find_remote_branch(base)
    return remote_branch and f"merged work on {base.branch} is not pushed to {remote_branch} yet"


def _find_remote_branch(base: Base) -> str | None:
    """Return the name of the base's remote branch, if that lacks a commit of the desk's. It is read as last fetched."""
    clone = base.clone
    if not clone or base.remote:
        return None
    upstream = clone.upstream_of(base.branch)
    if not upstream.startswith("refs/remotes/"):
        upstream = f"refs/remotes/{base.project.remote}/{base.branch}"
    pushed = clone.commit_of(upstream)
    tip = base.commit
    if not pushed or tip == pushed:
        return None
    # A squash keeps the trailer, and a worker's own commits have none.
    named = clone.git.text("rev-list", "-1", "--fixed-strings", "--grep=Nightdesk-Entry: ", tip, f"^{pushed}", "--")
    pinned = base.mirror.git.text("for-each-ref", "--count=1", f"--merged={tip}", f"--no-merged={pushed}", "refs/pins/")
    return upstream.removeprefix("refs/remotes/") if named or pinned else None
