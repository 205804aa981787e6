"""The commits at which the desk has seen each base. They show what was purged, even once the reflogs are expired."""

from fleet.git.base_branch import BaseBranch
from fleet.git.mirror import Mirror

_FILE = "former-bases"


def remember(mirror: Mirror, branch: BaseBranch, *, on_remote: bool) -> None:
    """Add where the branch is now. The caller holds the lock for syncing."""
    is_renamed = not on_remote and last_local_name(mirror) != branch.name
    if is_renamed or branch.commit not in recall(mirror, branch.name, on_remote=on_remote):
        with (mirror.path / _FILE).open("a", encoding="utf-8", errors="surrogateescape") as file:
            file.write(f"{branch.commit} {_key(branch.name, on_remote=on_remote)}\n")


def recall(mirror: Mirror, name: str | None, *, on_remote: bool) -> list[str]:
    """Return every commit at which the branch was seen. With no `name`, that is the base under any name."""
    if name is None:
        return [commit for commit, key in _rows(mirror) if key.startswith(_key("", on_remote=on_remote))]
    return [commit for commit, key in _rows(mirror) if key == _key(name, on_remote=on_remote)]


def recall_all(mirror: Mirror) -> set[str]:
    """Return every commit at which any base of the project was seen."""
    return {commit for commit, _ in _rows(mirror)}


def last_local_name(mirror: Mirror) -> str | None:
    """Return the branch of the owner's clone that was the base last."""
    return _last_name(mirror, on_remote=False)


def last_remote_name(mirror: Mirror) -> str | None:
    """Return the branch of the remote that was the base last."""
    return _last_name(mirror, on_remote=True)


def _last_name(mirror: Mirror, *, on_remote: bool) -> str | None:
    prefix = _key("", on_remote=on_remote)
    names = [key.removeprefix(prefix) for _, key in _rows(mirror) if key.startswith(prefix)]
    return names[-1] if names else None


def _rows(mirror: Mirror) -> list[tuple[str, str]]:
    path = mirror.path / _FILE
    text = path.read_text(encoding="utf-8", errors="surrogateescape") if path.exists() else ""
    rows = [line.partition(" ") for line in text.split("\n")]
    return [(commit, key) for commit, _, key in rows if key]


def _key(name: str, *, on_remote: bool) -> str:
    return f"refs/remotes/origin/{name}" if on_remote else f"refs/heads/{name}"
