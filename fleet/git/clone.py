"""The owner's clone. The night reads it and adds branches; only a merge moves one of the owner's."""

import os
import shlex
from functools import cached_property
from pathlib import Path

from fleet.errors import DeskError
from fleet.git.command import Git, GitError, is_url

BRANCH_PREFIX = "nightdesk/"  # how the name of every branch that the desk makes starts
MISSING_FOLDER = "the folder does not exist"
_USUAL_BASES = ("main", "master", "trunk")
_LOCAL = "refs/heads/"
_ORIGIN = "refs/remotes/origin/"


class Clone:
    """A repository of the owner's, with its branches as they were when this object was made.

    For the usual layout, making one takes a single git process.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise DeskError(f"{MISSING_FOLDER}: {path}")
        self.path = path
        self.git = Git(path)
        try:
            self._refs, self._upstreams = self._list_refs()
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

    @property
    def is_partial(self) -> bool:
        return is_partial(self.common_dir)

    def _list_refs(self) -> tuple[dict[str, str], dict[str, str]]:
        """Return each branch's commit and its upstream, by its full name. Origin's HEAD has a ref for a commit."""
        layout = "--format=%(refname) %(if)%(symref)%(then)%(symref)%(else)%(objectname)%(end) %(upstream)"
        refs = {}
        upstreams = {}
        for line in self.git.text("for-each-ref", layout, _LOCAL, _ORIGIN).split("\n"):
            if line:
                name, target, upstream = line.split(" ")
                refs[name] = target
                upstreams[name] = upstream
        return refs, upstreams

    def tip_of(self, branch: str) -> str | None:
        """Return the commit of a local branch, or else of origin's branch of that name, or None."""
        return self._refs.get(_LOCAL + branch) or self._refs.get(_ORIGIN + branch)

    def upstream_of(self, branch: str) -> str:
        """Return the full name of the ref that a local branch tracks, or "" if it tracks none."""
        return self._upstreams.get(_LOCAL + branch, "")

    def commit_of(self, ref: str) -> str | None:
        """Return the commit of a branch, given by its full name. git is asked only about remotes other than origin."""
        return self._refs.get(ref) if ref.startswith((_ORIGIN, _LOCAL)) else self.git.commit(ref)

    @property
    def has_desk_branches(self) -> bool:
        return any(ref.startswith(_LOCAL + BRANCH_PREFIX) for ref in self._refs)

    def sure_default(self, last_base: str | None = None) -> str | None:
        """Return the default branch, or None where only what is checked out could tell.

        `last_base` is the branch that the desk used last. It stands for a rename that git's reflog has forgotten.
        """
        origins_default = self._refs.get(f"{_ORIGIN}HEAD", "").partition(_ORIGIN)[2]
        local = [ref.removeprefix(_LOCAL) for ref in self._refs if ref.startswith(_LOCAL)]
        owners = [name for name in local if not name.startswith(BRANCH_PREFIX)]
        usual = [name for name in _USUAL_BASES if name in owners]
        if origins_default in owners:
            return origins_default
        head = self.current() if self.common_dir == self.path.resolve() else None  # that of a bare clone
        if head in owners:
            return head
        if origins_default or not usual:
            old_names = [origins_default] if origins_default else list(_USUAL_BASES)
            renamed = self._find_new_name([*old_names, *filter(None, [last_base])], owners)
            if renamed:
                return renamed
            if last_base in owners:
                return last_base
        # After `git branch -m master main`, origin's HEAD still names the old branch.
        was_renamed = bool(usual) and origins_default in _USUAL_BASES and origins_default not in owners
        if origins_default and not was_renamed:
            return origins_default
        if usual:
            return usual[0]
        return owners[0] if len(owners) == 1 else None

    def new_name_of(self, branch: str) -> str | None:
        """Return what a local branch was renamed to, or None if it still exists or was not renamed."""
        local = [ref.removeprefix(_LOCAL) for ref in self._refs if ref.startswith(_LOCAL)]
        return self._find_new_name([branch], local)

    def _find_new_name(self, old_names: list[str], branches: list[str]) -> str | None:
        """Return the one of `branches` that once had one of `old_names`, going by its reflog."""
        if not branches or set(old_names) & set(branches):
            return None
        patterns = [f"--grep-reflog=renamed {_LOCAL}{name} to " for name in old_names]
        options = ("--walk-reflogs", "--fixed-strings", "--no-show-signature", "--format=%gD", "--max-count=1")
        found = self.git.run("log", *options, *patterns, "--branches", "--", ok=(0, 128)).stdout
        name = os.fsdecode(found).partition("@{")[0].removeprefix(_LOCAL)
        return name if name in branches else None

    def fetched_upstreams(self, branch: str, *, is_default: bool) -> dict[str, str]:
        """Return the commits of the remote branches that a local branch should keep up with, by names like origin/main.

        The default branch also has origin's default, which may have been renamed there.
        """
        names = [self.upstream_of(branch) or _ORIGIN + branch]
        if is_default and f"{_ORIGIN}HEAD" in self._refs:
            names.append(self._refs[f"{_ORIGIN}HEAD"])
        elif is_default and names[0].startswith(_ORIGIN) and names[0] not in self._refs:
            names += [_ORIGIN + name for name in _USUAL_BASES]
        if is_default and branch == "master" and self._origin_went_on_as_main():
            names.append(f"{_ORIGIN}main")
        found = {}
        for name in names:
            commit = self.commit_of(name)
            if commit and name.startswith("refs/remotes/"):
                found[name.removeprefix("refs/remotes/")] = commit
        return found

    def _origin_went_on_as_main(self) -> bool:
        """Whether origin's `main` continues its `master`. Without `--prune`, nothing else shows a rename."""
        old = self._refs.get(f"{_ORIGIN}master")
        new = self._refs.get(f"{_ORIGIN}main")
        return bool(old and new and self.git.holds("merge-base", "--is-ancestor", old, new))

    def fetches_over_branches(self) -> bool:
        """Whether a fetch writes to its own branches, as after `clone --mirror`, so pruning deletes the desk's."""
        return self.git.holds("config", "--get-regexp", r"^remote\..*\.fetch$", r":refs/(heads/)?\*$")

    def promisor_address(self) -> str | None:
        """Return the address of the remote that has what a partial clone lacks."""
        for remote in self.git.text("remote").splitlines():
            if self.git.setting(f"remote.{remote}.promisor") == "true":
                return self.addresses(remote)[0]
        return None

    def ssh_environment(self) -> dict[str, str]:
        """Return the variables with which git, outside the clone, runs ssh as it does inside."""
        command = self.git.setting("core.sshCommand")
        return {"GIT_SSH_COMMAND": command} if command else {}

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

    def fast_forward(self, commit: str, *, hooks: bool) -> None:
        """Move the checked-out branch up to `commit`, with or without the clone's hooks."""
        options = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--quiet")
        Git(self.path, hooks=hooks).run("merge", *options, commit)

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


def is_partial(git_dir: Path) -> bool:
    """Whether a repository was cloned with `--filter`, and so leaves objects on its remote until it needs them."""
    return any(git_dir.glob("objects/pack/*.promisor"))


def object_format_of(oid: str) -> str:
    """Return the hash function that made an object id, as `git init --object-format` names it."""
    return "sha256" if len(oid) == 64 else "sha1"
