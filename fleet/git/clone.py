"""The owner's clone. The night reads it and adds branches; only `decide merge` moves anything."""

import os
import shlex
from functools import cached_property
from pathlib import Path

from fleet.errors import DeskError
from fleet.git.command import Git, GitError

OURS = "nightdesk/"
_USUAL_BASES = ("main", "master", "trunk")


class Clone:
    """Its branches are as they were when it was opened. For the usual layout that takes one git process."""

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
        commit = next((value for value in self._refs.values() if "/" not in value), None)
        return format_of(commit) if commit else self.git.text("rev-parse", "--show-object-format")

    def _list_refs(self) -> dict[str, str]:
        """Each branch's commit, and for origin's HEAD the ref that it points to."""
        layout = "--format=%(refname) %(if)%(symref)%(then)%(symref)%(else)%(objectname)%(end)"
        lines = self.git.text("for-each-ref", layout, "refs/heads/", "refs/remotes/origin/").split("\n")
        return {name: value for name, _, value in (line.partition(" ") for line in lines if line)}

    def sure_default(self) -> str | None:
        """The default branch, where that does not depend on what is checked out."""
        remote = self._refs.get("refs/remotes/origin/HEAD", "").partition("refs/remotes/origin/")[2]
        local = [ref.removeprefix("refs/heads/") for ref in self._refs if ref.startswith("refs/heads/")]
        own = [name for name in local if not name.startswith(OURS)]
        usual = next((name for name in _USUAL_BASES if name in own), None)
        if usual and remote in _USUAL_BASES and remote not in own:
            return usual  # After `git branch -m master main`, origin's HEAD still names the old branch.
        return remote or usual or (own[0] if len(own) == 1 else None)

    def current(self) -> str | None:
        head = self.git.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).stdout
        return os.fsdecode(head.strip()).removeprefix("refs/heads/") or None

    def base(self, configured: str | None) -> tuple[str, str]:
        """The base's branch and commit."""
        if not self._refs:
            raise DeskError("it is empty, with no commits yet")
        branch = configured or self.sure_default() or self.current()
        if not branch:
            raise DeskError("cannot tell its default branch: set 'base' in the config")
        commit = self._refs.get(f"refs/heads/{branch}") or self._refs.get(f"refs/remotes/origin/{branch}")
        if not commit:
            raise DeskError(f"it has no branch {branch!r}")
        return branch, commit

    def addresses(self, remote: str) -> tuple[str, str]:
        """Where a remote is fetched from and pushed to, in a form that holds outside the clone."""
        if remote not in self.git.text("remote").splitlines():
            raise DeskError(f"it has no remote {remote!r} to push to: set 'remote', or 'push: false', in the config")
        urls = (self.git.text("remote", "get-url", *flags, "--", remote) for flags in ([], ["--push"]))
        fetch, push = (url if ":" in url.partition("/")[0] else str(self.path / Path(url).expanduser()) for url in urls)
        return fetch, push

    def why_not_ready(self, branch: str) -> str | None:
        """Why `branch` cannot be fast-forwarded here without disturbing the owner."""
        if (current := self.current()) != branch:
            return f"{self.path} is on {current or 'a detached HEAD'}, not on {branch}"
        if changes := self.git.names("status", "--porcelain", "-z"):
            return f"{self.path} has uncommitted changes, such as {changes[0][3:]!r}"
        return None

    def fast_forward(self, commit: str) -> None:
        """At the owner's word, so their hooks run as they would by hand."""
        Git(self.path, hooks=True).run("merge", "--ff-only", "--no-overwrite-ignore", "--quiet", commit)

    def merge_command(self, base: str, branch: str) -> str:
        git = ["git", "-C", str(self.path)]
        switch = [] if self.current() == base else [[*git, "switch", *["--"] * base.startswith("-"), base]]
        return " && ".join(" ".join(map(_typed, words)) for words in [*switch, [*git, "merge", branch]])


def _typed(word: str) -> str:
    """A shell word that can be copied from a terminal, where control characters are only spelled out."""
    if word.isprintable():
        return shlex.quote(word)
    octal = "".join(
        chr(byte) if bytes([byte]).isalnum() or byte in b"/." else f"\\{byte:03o}" for byte in os.fsencode(word)
    )
    return f"\"$(printf '{octal}')\""


def common_dir(git: Git) -> Path:
    """Where a repository keeps what its worktrees share. git is asked only about an unusual layout."""
    folder = git.path / ".git" if (git.path / ".git").exists() else git.path
    if (folder / "objects").is_dir() and (folder / "HEAD").is_file() and not (folder / "commondir").exists():
        return folder.resolve()
    return Path(git.text("rev-parse", "--path-format=absolute", "--git-common-dir"))


def format_of(oid: str) -> str:
    return "sha256" if len(oid) == 64 else "sha1"
