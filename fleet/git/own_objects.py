"""Giving a mirror its own copy of all that its refs reach, and removing the objects that they do not reach.

A mirror reads the clone's objects, which the owner may prune or delete on any day. So each ref's history is packed into
the mirror, once. The file `held` lists the tips for which that is done.
"""

from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path

from fleet import files
from fleet.git import reachable
from fleet.git.command import Git, GitError

PINS = "refs/pins/"
KEPT = "refs/kept/"
_HELD = "held"


def hold_refs(git: Git) -> bool:
    """Pack what the mirror's refs reach and it does not hold yet. Returns whether no object was missing."""
    if not (git.path / "objects/info/alternates").exists():
        return True
    with _lock(git):
        return _hold(git)


def has_held_refs(git: Git) -> bool:
    """Whether `hold_refs` has ever run in this mirror."""
    return (git.path / _HELD).exists()


def forget_held(git: Git) -> None:
    """Have the next `hold_refs` pack everything anew, because the refs reach more history than they did."""
    with _lock(git):
        (git.path / _HELD).unlink(missing_ok=True)


def list_refs(git: Git, *prefixes: str) -> dict[str, str]:
    """Return the object of each ref by its full name, even where that object is missing."""
    rows = git.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes).split("\n")
    return {ref: oid for ref, _, oid in (row.partition(" ") for row in rows if row)}


def release(git: Git, ref: str) -> None:
    """Stop keeping a ref's objects. A pin stays, on an empty blob, so that its branch name is never used again."""
    if ref.startswith(PINS):
        git.run("update-ref", ref, git.text("hash-object", "-w", "--stdin"))
    else:
        git.run("update-ref", "-d", ref)


def object_files(git: Git) -> list[Path]:
    """Return the mirror's own loose objects and packs."""
    objects = git.path / "objects"
    return [*objects.glob("[0-9a-f][0-9a-f]/*"), *objects.glob("pack/pack-*.pack")]


def repack(git: Git, *, older_than: float, bare_commits: Collection[str]) -> None:
    """Pack all that the refs reach, and remove the other object files that were last written before `older_than`.

    The history of `bare_commits` is kept too, without its files.
    """
    with _lock(git):
        before = object_files(git)
        tips = set(list_refs(git).values())
        broken = {tip for tip in tips if not _is_walkable(git, tip)} if not _is_walkable(git, *tips) else set()
        if broken:
            _release_broken(git, broken)
            tips = set(list_refs(git).values()) - broken
        folder = git.path / "objects/pack"
        names = [reachable.pack(git, tips, folder)[0], _pack_commits(git, bare_commits, tips)]
        _write_held(git, tips)
        for path in before:
            if path.stem.removeprefix("pack-") not in names and path.stat().st_mtime < older_than:
                for part in sorted(path.parent.glob(f"{path.stem}*")):  # A pack's index goes first.
                    part.unlink()


def _hold(git: Git) -> bool:
    held = set((git.path / _HELD).read_text().split()) if has_held_refs(git) else set()
    tips = set(list_refs(git).values())
    new = tips - held
    broken = set()
    is_whole = True
    if new:
        try:
            is_whole = _pack_new(git, new, held)
        except GitError:
            broken = {tip for tip in new if not _is_walkable(git, tip)}
            _release_broken(git, broken)
            _pack_new(git, new - broken, held)
    if new or not has_held_refs(git):
        _write_held(git, tips - broken)
    return is_whole and not broken


def _pack_new(git: Git, tips: set[str], held: set[str]) -> bool:
    revisions = [*tips, *(f"^{tip}" for tip in held)]
    return reachable.pack(git, revisions, git.path / "objects/pack")[1]


def _pack_commits(git: Git, commits: Collection[str], tips: set[str]) -> str:
    """Pack the commits that `commits` reach and `tips` do not, as far as git has them. Returns the pack's name."""
    revisions = "".join(f"{revision}\n" for revision in [*commits, *(f"^{tip}" for tip in tips)])
    listing = git.run("rev-list", "--ignore-missing", "--stdin", stdin=revisions.encode(), ok=(0, 128)).stdout
    return git.text("pack-objects", "--quiet", "--non-empty", "objects/pack/pack", stdin=listing)


def _is_walkable(git: Git, *tips: str) -> bool:
    """Whether git has every commit in the history of `tips`."""
    revisions = "".join(f"{tip}\n" for tip in tips)
    return git.run("rev-list", "--quiet", "--stdin", stdin=revisions.encode(), ok=(0, 128)).returncode == 0


def _release_broken(git: Git, tips: set[str]) -> None:
    """Release the refs whose history the clone pruned before it was held. A request's ref stays, to close it."""
    for ref, oid in list_refs(git).items():
        if oid in tips and not ref.startswith("refs/requests/"):
            release(git, ref)


def _write_held(git: Git, tips: set[str]) -> None:
    files.replace(git.path / _HELD, "".join(f"{tip}\n" for tip in sorted(tips)).encode())


def _lock(git: Git) -> AbstractContextManager[None]:
    return files.locked(git.path / "held.flock")  # A name that ends in `.lock` would be taken for a killed git's.
