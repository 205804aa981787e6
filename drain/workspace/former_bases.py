"""The commits at which the desk has seen each base. They show what was purged, even once the reflogs are expired."""

from fleet.git.base_branch import BaseBranch
from fleet.git.mirror import Mirror

_FILE = "former-bases"


def remember(mirror: Mirror, branch: BaseBranch, *, on_remote: bool) -> None:
    """Add where the branch is now. The caller holds the lock for syncing."""
    if branch.commit not in recall(mirror, branch.name, on_remote=on_remote):
        with (mirror.path / _FILE).open("a", encoding="utf-8", errors="surrogateescape") as file:
            file.write(f"{branch.commit} {_key(branch.name, on_remote=on_remote)}\n")


def recall(mirror: Mirror, name: str, *, on_remote: bool) -> list[str]:
    """Return every commit at which the branch was seen."""
    path = mirror.path / _FILE
    text = path.read_text(encoding="utf-8", errors="surrogateescape") if path.exists() else ""
    rows = [line.partition(" ") for line in text.split("\n")]
    return [commit for commit, _, key in rows if key == _key(name, on_remote=on_remote)]


def _key(name: str, *, on_remote: bool) -> str:
    return f"refs/remotes/origin/{name}" if on_remote else f"refs/heads/{name}"
