"""Finding a checkout's submodules, and a repository that has each one's commit."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fleet import files
from fleet.errors import DeskError
from fleet.git.clone import common_dir
from fleet.git.command import Git, GitError, is_url, split_fields
from fleet.git.mirror_store import MirrorStore
from fleet.git.sources import Sources
from fleet.secrets.urls import without_credentials

MODE = "160000"


class Submodule(NamedTuple):
    """A submodule as `.gitmodules` declares it, with the commit that its parent asks for.

    `base` is set if a try has moved it: the commit that it was at.
    """

    name: str
    path: str
    url: str
    commit: str
    base: str | None


def declared_in(checkout: Path, commit: str, sources: Sources) -> list[Submodule]:
    """Return the submodules of a new checkout, except those with `update = none`, which git leaves out too."""
    if not (checkout / ".gitmodules").exists():
        return []
    git = Git(checkout, isolated=True)
    rows = [row.partition("\t") for row in git.names("ls-files", "--stage", "-z") if row.startswith(MODE)]
    commits = {path: details.split()[1] for details, _, path in rows}
    blob = f"{sources.base or commit}:.gitmodules"
    listing = git.run("config", "--no-includes", "-z", "--blob", blob, "--list", ok=(0, 1, 128)).stdout
    sections: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for field in split_fields(os.fsdecode(listing)):
        key, _, value = field.partition("\n")
        name, _, setting = key.removeprefix("submodule.").rpartition(".")
        sections[name][setting] = value
    found = []
    for name, section in sections.items():
        path = section.get("path", "").rstrip("/")
        is_safe_name = not name.startswith("/") and ".." not in name.split("/")
        if path not in commits or not is_safe_name or section.get("update") == "none":
            continue
        wanted = commits.pop(path)
        at_base = _object_at(git, sources.base, path) if sources.base else wanted
        if at_base:
            found.append(Submodule(name, path, section.get("url", ""), wanted, None if at_base == wanted else at_base))
    return found


def sources_of(submodule: Submodule, parent: Sources) -> Sources:
    """Return where a submodule's own extras are. Its `git_dir` is None unless the owner has it."""
    work_tree = parent.work_tree / submodule.path if parent.work_tree else None
    git_dir = None
    if work_tree and (work_tree / ".git").exists() and not work_tree.is_symlink():
        with suppress(GitError):
            git_dir = common_dir(Git(work_tree))
    if not git_dir and parent.git_dir and (parent.git_dir / "modules" / submodule.name / "HEAD").exists():
        git_dir = parent.git_dir / "modules" / submodule.name
    parent_url = parent.url or str(parent.work_tree or "")
    url = _owners_url(submodule, parent) or resolve_url(submodule.url, parent_url)
    return parent._replace(git_dir=git_dir, work_tree=work_tree, url=url, base=submodule.base)


def repository_with(submodule: Submodule, sources: Sources, parent: Sources) -> Path:
    """Return a git folder that has the submodule's commit: the owner's, or a download. Raises DeskError otherwise."""
    if sources.git_dir and _has_commit(sources.git_dir, submodule.commit):
        return sources.git_dir
    if not sources.url or not sources.downloads:
        raise DeskError(f"its commit {submodule.commit[:12]} is not in your clone")
    # As in git, a repository from another machine may not name one on this machine, unless the owner has taken it.
    may_be_local = bool(sources.git_dir) or not _is_remote(parent.url or "")
    env = {**sources.environment, "GIT_PROTOCOL_FROM_USER": "1" if may_be_local else "0"}
    folder = sources.downloads / "submodules" / hashlib.sha256(os.fsencode(sources.url)).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with files.locked(folder.with_suffix(".lock")):
        download = MirrorStore.scratch(folder, submodule.commit)
        try:
            if not _has_commit(folder, submodule.commit):
                download.follow(sources.url, env)
            if not _has_commit(folder, submodule.commit):
                download.fetch(sources.url, f"+{submodule.commit}:refs/wanted/{submodule.commit}", env)
        except GitError as error:
            address = without_credentials(sources.url)
            raise DeskError(f"{submodule.commit[:12]} could not be fetched from {address}: {error.cause}") from None
    return folder


def resolve_url(url: str, parent_url: str) -> str:
    """Return a submodule's address. One that starts with `./` or `../` is taken from its parent's."""
    if not url.startswith(("./", "../")):
        return url
    start = parent_url.rstrip("/")
    separator = "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == "..":
            separator = "/" if "/" in start else ":"  # as in `host:repository`
            start = start.rpartition(separator)[0]
    return f"{start}{separator}{url}"


def _object_at(git: Git, commit: str, path: str) -> str:
    """Return the id of what a commit has at a path, or no text if it has nothing there."""
    return git.run("rev-parse", "--quiet", "--verify", f"{commit}:{path}", ok=(0, 1, 128)).stdout.decode().strip()


def _owners_url(submodule: Submodule, parent: Sources) -> str | None:
    if not parent.git_dir:
        return None
    key = f"submodule.{submodule.name}.url"
    config = str(parent.git_dir / "config")
    answer = Git(Path("/")).run("config", "--file", config, "--get", key, ok=(0, 1, 128)).stdout
    return os.fsdecode(answer).strip() or None


def _has_commit(git_dir: Path, commit: str) -> bool:
    env = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(git_dir)}  # Its own working tree may be gone.
    return Git(git_dir).run("cat-file", "-e", f"{commit}^{{commit}}", env=env, ok=(0, 1, 128)).returncode == 0


def _is_remote(url: str) -> bool:
    return is_url(url) and not url.startswith("file://")
