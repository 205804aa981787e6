"""The owner's clone. The night reads it and adds branches; only `decide merge` moves anything."""

import os
import shlex
from functools import cached_property
from pathlib import Path

from fleet.errors import DeskError
from fleet.git.command import Git, GitError, is_url

BRANCH_PREFIX = "nightdesk/"  # how the name of every branch that the desk makes starts
_USUAL_BASES = ("main", "master", "trunk")
_LOCAL = "refs/heads/"
_ORIGIN = "refs/remotes/origin/"


class Clone:
    """A repository of the owner's, with its branches as they were when this object was made.

    For the usual layout, making one takes a single git process.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise DeskError(f"the folder does not exist: {path}")
        self.path = path
        self.git = Git(path)
        try:
            self._refs = self._list_refs()
        except GitError as error:
            problem = "not a git repository" if "not a git repository" in error.cause else error.cause
            raise DeskError(f"{problem}: {path}") from None

    @cached_property
    def common_dir(self) -> Path:
        return common_dir(self.git)

    @cached_property
    def object_format(self) -> str:
        """`sha1` or `sha256`. git is asked only where no branch shows it."""
        for target in self._refs.values():
            if not target.startswith("refs/"):
                return object_format_of(target)
        return self.git.text("rev-parse", "--show-object-format")

    @property
    def is_empty(self) -> bool:
        """Whether it has no branch, of its own or of origin's."""
        return not self._refs

    def _list_refs(self) -> dict[str, str]:
        """Return each branch's commit by its full name, and for origin's HEAD the ref that it points to."""
        layout = "--format=%(refname) %(if)%(symref)%(then)%(symref)%(else)%(objectname)%(end)"
        refs = {}
        for line in self.git.text("for-each-ref", layout, _LOCAL, _ORIGIN).split("\n"):
            if line:
                name, _, target = line.partition(" ")
                refs[name] = target
        return refs

    def tip_of(self, branch: str) -> str | None:
        """Return the commit of a local branch, or else of origin's branch of that name, or None."""
        return self._refs.get(_LOCAL + branch) or self._refs.get(_ORIGIN + branch)

    def sure_default(self) -> str | None:
        """Return the default branch, or None where only what is checked out could tell."""
        origins_default = self._refs.get(f"{_ORIGIN}HEAD", "").partition(_ORIGIN)[2]
        local = [ref.removeprefix(_LOCAL) for ref in self._refs if ref.startswith(_LOCAL)]
        owners = [name for name in local if not name.startswith(BRANCH_PREFIX)]
        usual = [name for name in _USUAL_BASES if name in owners]
        # After `git branch -m master main`, origin's HEAD still names the old branch.
        was_renamed = bool(usual) and origins_default in _USUAL_BASES and origins_default not in owners
        if origins_default and not was_renamed:
            return origins_default
        if usual:
            return usual[0]
        return owners[0] if len(owners) == 1 else None

    def current(self) -> str | None:
        """Return the branch that is checked out now, or None for a detached HEAD."""
        head = self.git.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).stdout
        return os.fsdecode(head.strip()).removeprefix(_LOCAL) or None

    def addresses(self, remote: str) -> tuple[str, str]:
        """Return where a remote is fetched from and where it is pushed to, in a form that works outside the clone."""
        if remote not in self.git.text("remote").splitlines():
            raise DeskError(f"it has no remote {remote!r} to push to: set 'remote', or 'push: false', in the config")
        fetch_url = self.git.text("remote", "get-url", "--", remote)
        push_url = self.git.text("remote", "get-url", "--push", "--", remote)
        return self._absolute_address(fetch_url), self._absolute_address(push_url)

    def fetch_address(self, remote: str) -> str | None:
        """Return where a remote is fetched from, or None if there is no such remote."""
        url = self.git.setting(f"remote.{remote}.url")
        return self._absolute_address(url) if url else None

    def _absolute_address(self, address: str) -> str:
        """Return a URL as it is, and a local path made absolute."""
        return address if is_url(address) else str(self.path / Path(address).expanduser())

    def why_not_ready(self, branch: str) -> str | None:
        """Return why `branch` cannot be fast-forwarded here without disturbing the owner, or None if it can."""
        current = self.current()
        if current != branch:
            return f"{self.path} is on {current or 'a detached HEAD'}, not on {branch}"
        changes = self.git.names("status", "--porcelain", "-z")
        if changes:
            first_path = changes[0][3:]  # after two letters of status and a space
            return f"{self.path} has uncommitted changes, such as {first_path!r}"
        return None

    def fast_forward(self, commit: str, *, hooks: bool) -> None:
        """Move the checked-out branch up to `commit`, with or without the clone's hooks."""
        Git(self.path, hooks=hooks).run("merge", "--ff-only", "--no-overwrite-ignore", "--quiet", commit)

    def merge_command(self, base: str, branch: str) -> str:
        """Return the shell line with which the owner can merge `branch` into `base` themselves."""
        merge = self.shell_command("merge", branch)
        if self.current() == base:
            return merge
        end_of_options = ["--"] if base.startswith("-") else []
        switch = self.shell_command("switch", *end_of_options, base)
        return f"{switch} && {merge}"

    def shell_command(self, *args: str) -> str:
        """Return the shell line that runs `git ARGS` in the clone."""
        return " ".join(_quote_for_terminal(word) for word in ("git", "-C", str(self.path), *args))


def _quote_for_terminal(word: str) -> str:
    """Return a shell word that can be copied from a terminal, where control characters are only spelled out."""
    if word.isprintable():
        return shlex.quote(word)
    escaped = ""
    for byte in os.fsencode(word):
        is_plain = bytes([byte]).isalnum() or byte in b"/."
        escaped += chr(byte) if is_plain else f"\\{byte:03o}"
    return f"\"$(printf '{escaped}')\""


def common_dir(git: Git) -> Path:
    """Return the folder in which a repository keeps what its worktrees share. git is asked only for an odd layout."""
    dot_git = git.path / ".git"
    folder = dot_git if dot_git.exists() else git.path
    if (folder / "objects").is_dir() and (folder / "HEAD").is_file() and not (folder / "commondir").exists():
        return folder.resolve()
    return Path(git.text("rev-parse", "--path-format=absolute", "--git-common-dir"))


def object_format_of(oid: str) -> str:
    """Return the hash function that made an object id, as `git init --object-format` names it."""
    return "sha256" if len(oid) == 64 else "sha1"
