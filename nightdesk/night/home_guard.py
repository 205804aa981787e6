"""Keeping the home's private files, and any secret, out of the commits that the night makes of it and pushes."""

from collections.abc import Sequence

from fleet.files import printable
from fleet.git.command import Git
from fleet.git.leaks import find_leak
from fleet.home import Home
from fleet.secrets.mask import mask_of

_PRIVATE_PATHS = ("secrets.env", "page.key", "tokens.json", ".notify.json", "work")


def ignore_private_paths(home: Home, git: Git) -> None:
    """Add the private paths to the repository's own list of ignored ones, so that `git add -A` passes over them."""
    exclude = home.root / git.text("rev-parse", "--git-path", "info/exclude")
    lines = exclude.read_bytes().splitlines() if exclude.exists() else []
    missing = [line for line in (f"/{path}".encode() for path in _PRIVATE_PATHS) if line not in lines]
    if missing:
        exclude.parent.mkdir(exist_ok=True)
        exclude.write_bytes(b"\n".join([*lines, *missing, b""]))


def why_private(home: Home, git: Git, tip: str, known: Sequence[str]) -> str | None:
    """Return why the commits up to `tip` must stay on this machine, or None. Those up to `known` do not count."""
    options = ("--format=", "--name-only", "-z", "--root", "-m", "--full-history", "--no-renames", "--diff-filter=d")
    unsigned = "--no-show-signature"
    private = git.names("log", *options, unsigned, tip, "--not", *known, "--", *_PRIVATE_PATHS)
    if private:
        return f"it holds {printable(private[0].strip())}, which is private"
    return find_leak(git, mask_of(home), tip, known)


def why_not_to_push(home: Home, git: Git, dry_run: str) -> str | None:
    """Return why a push must not be made, or None. `dry_run` is what `git push --dry-run --porcelain` printed."""
    for row in dry_run.splitlines():
        flag, _, rest = row.partition("\t")
        if flag not in (" ", "+", "*"):  # Nothing is sent for any other line.
            continue
        refspec, _, summary = rest.partition("\t")
        remote_tip = None if flag == "*" else git.commit(summary.partition("..")[0])
        why = why_private(home, git, refspec.partition(":")[0], [remote_tip] if remote_tip else [])
        if why:
            return why
    return None
