"""Mirrors and checkouts run git through GitPython, under the same rules as every other git command."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import git
import pytest

from fleet.errors import DeskError
from fleet.git import command
from fleet.git.checkout import Checkout
from fleet.git.clone import Clone
from fleet.git.command import LOCAL_VARIABLES, Git, GitError
from fleet.git.mirror import Blob, Mirror, open_desk_git
from fleet.home import Home
from tests.desk import is_running, wait_for
from tests.repos import Repo

NOT_UTF8 = os.fsdecode(b"caf\xe9\n.txt")
HAS_REFTABLE = b"--ref-format" in subprocess.run(["git", "init", "-h"], capture_output=True).stdout


def mirror_of(repo, tmp_path):
    clone = Clone(repo.path)
    return Mirror.borrowing(Home(tmp_path / "home $HOME"), "site", clone.common_dir, clone.object_format)


def add_file(mirror, parent, name, content):
    return mirror.commit(parent, {name: Blob("100644", mirror.write(content))}, f"Add {content!r}\n\nWhy.\n")


@pytest.fixture
def start(repo):
    return repo.commit({"a": "1\n"})


@pytest.fixture
def mirror(repo, start, tmp_path):
    return mirror_of(repo, tmp_path)


def do_a_nights_work(repo, tmp_path):
    """Check out, change, commit, merge, pin and deliver, and check each result."""
    start = Git(repo.path).commit("HEAD")
    mirror = mirror_of(repo, tmp_path)
    checkout = Checkout(mirror, start, "-main", tmp_path / "checkout")
    (checkout.path / NOT_UTF8).write_bytes(b"\xff\r\n")
    (checkout.path / "a").unlink()
    changes = mirror.changes(start, checkout.snapshot())
    assert (set(changes), changes["a"].mode) == ({"a", NOT_UTF8}, "000000")
    assert mirror.read(changes[NOT_UTF8]) == b"\xff\r\n"

    ours = mirror.commit(start, changes, "Ours\n")
    theirs = add_file(mirror, start, "b", b"")
    merged = mirror.merge(ours, theirs, "Merge\n")
    assert mirror.tree_of(merged) == mirror.merged_tree(ours, theirs)
    assert mirror.merge_base(ours, theirs) == start
    assert mirror.commits_between(merged, theirs) == [ours, merged]
    assert b"+\xff\r\n" in mirror.patch(start, merged, 10_000, "-p")

    mirror.pin(NOT_UTF8[:4], merged)
    assert mirror.git.commit(f"refs/pins/{NOT_UTF8[:4]}") == merged
    mirror.send(merged, start, Git(repo.path))
    assert Git(repo.path).names("ls-tree", "-z", "--name-only", merged) == ["b", NOT_UTF8]
    return mirror


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_nights_work_in_each_object_format(tmp_path, object_format):
    repo = Repo(tmp_path / "site", {"a": "1\n"}, f"--object-format={object_format}")
    mirror = do_a_nights_work(repo, tmp_path)
    assert mirror.git.text("rev-parse", "--show-object-format") == object_format


@pytest.mark.skipif(not HAS_REFTABLE, reason="reftable needs git 2.45")
def test_a_nights_work_on_reftable(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    mirror = do_a_nights_work(Repo(tmp_path / "site", {"a": "1\n"}), tmp_path)
    assert mirror.git.text("rev-parse", "--show-ref-format") == "reftable"


def test_the_variables_of_a_git_hook_misdirect_nothing(repo, start, tmp_path, monkeypatch):
    other = Repo(tmp_path / "other", {"z": "z"})
    before = {path: path.read_bytes() for path in other.path.rglob("*") if path.is_file()}
    for name in LOCAL_VARIABLES:
        monkeypatch.setenv(name, str(other.path / ".git"))
    environment = dict(os.environ)
    do_a_nights_work(repo, tmp_path)
    assert {path: path.read_bytes() for path in other.path.rglob("*") if path.is_file()} == before
    assert dict(os.environ) == environment


def test_gitpython_starts_the_commands(repo, start, tmp_path, monkeypatch):
    words = set()
    execute = git.Git.execute

    def recording(self, command, **options):
        words.update(command)
        return execute(self, command, **options)

    monkeypatch.setattr(git.Git, "execute", recording)
    do_a_nights_work(repo, tmp_path)
    assert words >= {"add", "write-tree", "hash-object", "commit-tree", "merge-tree", "update-ref"}


def test_histories_that_conflict_or_are_unrelated_do_not_merge(mirror, start):
    ours = add_file(mirror, start, "a", b"2\n")
    theirs = add_file(mirror, start, "a", b"3\n")
    unrelated = mirror.commit_tree(mirror.tree_of(start), [], "Root\n")
    assert mirror.merge(ours, theirs, "Merge\n") is None
    assert mirror.merge(ours, unrelated, "Merge\n") is None
    assert mirror.merge_base(ours, unrelated) is None


def test_refs_messages_and_order(mirror, start):
    first = add_file(mirror, start, "b", b"1")
    second = add_file(mirror, first, "b", b"2")
    assert mirror.commits_between(second) == [start, first, second]
    assert mirror.commits_between(second, first, start) == [second]
    assert mirror.commits_between(first, second) == []
    assert mirror.message_of(second) == "Add b'2'\n\nWhy.\n"
    mirror.set_ref("refs/open/one", first)
    assert mirror.git.commit("refs/open/one") == first
    mirror.delete_ref("refs/open/one")
    mirror.delete_ref("refs/open/one")
    assert mirror.git.commit("refs/open/one") is None


def test_a_patch_is_cut_at_its_limit(mirror, start):
    commit = add_file(mirror, start, "b", b"line\n" * 100_000)
    assert len(mirror.patch(start, commit, 100, "-p")) == 100


def test_a_failure_is_a_git_error_with_gits_own_cause(mirror, start):
    with pytest.raises(GitError, match="git merge-base failed: Not a valid object name --all") as raised:
        mirror.merge_base("--all", start)
    assert raised.value.status == 128


def test_a_missing_or_plain_folder_is_not_taken_for_another_repository(repo, start, monkeypatch):
    monkeypatch.chdir(repo.path)
    (repo.path / "plain").mkdir()
    for name in ("missing", "plain"):
        with pytest.raises(GitError):
            Mirror(repo.path / name).set_ref("refs/heads/stray", start)
    assert repo.git("branch", "--list", "stray") == ""


def test_neither_hooks_nor_the_users_settings_apply(mirror, start, tmp_path):
    hook = mirror.path / "hooks" / "reference-transaction"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    (Path.home() / ".gitconfig").write_text("[core]\nautocrlf = true\n")
    mirror.pin("work", start)
    assert mirror.git.commit("refs/pins/work") == start
    assert (Checkout(mirror, start, "main", tmp_path / "checkout").path / "a").read_bytes() == b"1\n"


def test_nobody_is_asked_for_a_password(mirror):
    with pytest.raises(GitError, match="terminal prompts disabled"):
        open_desk_git(mirror.path).credential("fill", istream=b"protocol=http\nhost=127.0.0.1\n\n")


def test_a_command_that_hangs_is_ended_with_its_children(mirror, tmp_path, monkeypatch):
    pid_file = tmp_path / "pid"
    mirror.git.run("config", "alias.hang", f"!echo $$ > {pid_file}; exec sleep 600")
    communicate = command._communicate

    def once_it_hangs(process, stdin):
        wait_for(lambda: pid_file.exists() and pid_file.read_text())
        return communicate(process, stdin)

    monkeypatch.setattr(command, "_communicate", once_it_hangs)
    monkeypatch.setattr(command, "TIMEOUT_S", 0.05)
    with pytest.raises(GitError, match=r"git hang failed: no answer in 0\.05 s"):
        open_desk_git(mirror.path).hang()
    wait_for(lambda: not is_running(int(pid_file.read_text())))


def test_a_git_that_is_gone_is_named(mirror, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DeskError, match="git is not installed"):
        mirror.write(b"")


def test_threads_share_a_mirror(mirror, start):
    names = [f"file-{number}" for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        commits = list(pool.map(lambda name: add_file(mirror, start, name, name.encode()), names))
    assert [list(mirror.changes(start, commit)) for commit in commits] == [[name] for name in names]
