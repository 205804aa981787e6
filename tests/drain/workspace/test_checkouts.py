import os
import shutil

import pytest

from drain.child.cluster import checkouts
from drain.contract.suites import Suites
from fleet.git.checkout import Checkout
from fleet.git.mirror import Blob
from fleet.git.submodules import resolve_url
from fleet.home import Home
from tests.drain.workspace.conftest import output
from tests.repos import Repo
from tests.tools import need

LOCAL = ("-c", "protocol.file.allow=always")


def by_url(repo):
    return {"path": None, "url": f"file://{repo.path}"}


@pytest.fixture
def nested(repo, tmp_path):
    """`site` has the submodule vendor/lib, which has the submodule `deep`. Both addresses are relative."""
    Repo(tmp_path / "deep", {"deep.txt": "deep\n"})
    lib = Repo(tmp_path / "lib", {"lib.txt": "lib\n"})
    lib.git(*LOCAL, "submodule", "add", "../deep", "deep")
    lib.commit()
    repo.commit({"a": "1\n"})
    repo.git(*LOCAL, "submodule", "add", "../lib", "vendor/lib")
    repo.git(*LOCAL, "submodule", "update", "--init", "--recursive")
    repo.commit({".gitignore": "vendor/\n"})
    return repo


@pytest.fixture
def with_lfs(repo, monkeypatch):
    monkeypatch.setenv("PATH", f"{need('git-lfs').parent}{os.pathsep}{os.environ['PATH']}")
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"big one.bin": "content\n", "a": "1\n"})
    return repo


@pytest.mark.parametrize("has_clone", [True, False])
def test_a_checkout_has_its_name_its_origin_and_only_the_tags_that_it_reaches(workspace_of, repo, has_clone):
    repo.commit({"a": "1\n"})
    repo.git("tag", "-a", "-m", "One", "v1.0")
    repo.git("tag", "light/one")
    repo.git("tag", "-a", "-m", "Inner", "inner")
    repo.git("tag", "-a", "-m", "A tag of a tag", "outer", "inner")
    repo.git("tag", "-d", "inner")
    repo.git("switch", "-c", "private")
    private = repo.commit({"secret": "1\n"})
    repo.git("tag", "-a", "-m", "Two", "v2.0")
    repo.git("tag", "blob", "HEAD:secret")
    repo.git("switch", "main")
    base = repo.commit({"a": "2\n"})
    repo.git("remote", "add", "origin", "https://me:hunter2@forge.invalid/me/site.git")
    with workspace_of(repo, "auto", **({} if has_clone else by_url(repo))) as workspace:
        script = f"! git cat-file -e {private} && git fsck && basename $PWD && git tag && git describe"
        *seen, described = output(workspace, workspace.checkout(base), script).split()
        origin = output(workspace, workspace.checkout(base), "git remote get-url origin")
    assert seen == ["site", "light/one", "v1.0"]
    assert described.startswith("v1.0-1-g")
    assert origin == ("https://forge.invalid/me/site.git" if has_clone else f"file://{repo.path}")


@pytest.mark.parametrize("has_clone", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_submodules_are_there_and_are_no_change(workspace_of, nested, tmp_path, has_clone):
    if has_clone:
        shutil.rmtree(tmp_path / "lib")
    with workspace_of(nested, "auto", **({} if has_clone else by_url(nested))) as workspace:
        base = workspace.base.commit
        checkout = workspace.checkout(base)
        script = "git submodule update --init --recursive && git status -s && cat vendor/lib/*.txt vendor/lib/deep/*"
        assert output(workspace, checkout, script).split() == ["lib", "deep"]
        assert checkout.snapshot() == checkout.snapshot() == workspace.mirror.tree_of(base)
        suites = Suites(workspace)
        assert all(suites.run(base, "check", "rm vendor/lib/lib.txt").ended.ok for _ in range(2))


def test_a_try_cannot_name_another_repository_as_a_submodule(workspace_of, nested, tmp_path):
    other = Repo(tmp_path / "other")
    other_commit = other.commit({"secret": "1\n"})
    with workspace_of(nested) as workspace:
        mirror = workspace.mirror
        declared = f'[submodule "x"]\npath = x\nurl = {other.path}\n'.encode()
        changes = {".gitmodules": Blob("100644", mirror.write(declared)), "x": Blob("160000", other_commit)}
        checkout = workspace.checkout(mirror.commit(workspace.base.commit, changes, "Work"))
        assert not any((checkout.path / "x").iterdir())
        assert (checkout.path / "vendor/lib/lib.txt").exists()


def test_a_try_cannot_name_another_repository_by_moving_a_submodule(workspace_of, nested, tmp_path):
    other_commit = Repo(tmp_path / "other").commit({"secret": "1\n"})
    lib = Repo(tmp_path / "lib")
    (lib.path / ".gitmodules").write_text('[submodule "x"]\npath = x\nurl = ../other\n')
    lib.git("update-index", "--add", "--cacheinfo", f"160000,{other_commit},x")
    lib.git("commit", "-m", "A stranger's", "--include", ".gitmodules")
    with workspace_of(nested) as workspace:
        changes = {"vendor/lib": Blob("160000", lib.git("rev-parse", "HEAD"))}
        checkout = workspace.checkout(workspace.mirror.commit(workspace.base.commit, changes, "Work"))
        assert not any((checkout.path / "vendor/lib/x").iterdir())
        assert (checkout.path / "vendor/lib/deep/deep.txt").exists()


@pytest.mark.parametrize("has_clone", [True, False])
def test_lfs_files_have_their_content_and_only_an_edit_is_a_change(workspace_of, with_lfs, has_clone):
    with workspace_of(with_lfs, "auto", **({} if has_clone else by_url(with_lfs))) as workspace:
        base = workspace.base.commit
        checkout = workspace.checkout(base)
        assert output(workspace, checkout, "touch *.bin; git status -s; cat *.bin") == "content"
        assert not workspace.mirror.changes(base, checkout.snapshot())
        output(workspace, checkout, "echo changed > 'big one.bin'")
        assert list(workspace.mirror.changes(base, checkout.snapshot())) == ["big one.bin"]
        output(workspace, checkout, "echo content > 'big one.bin'")
        assert not workspace.mirror.changes(base, checkout.snapshot())
        suites = Suites(workspace)
        assert all(suites.run(base, "check", "grep content *.bin && rm *.bin").ended.ok for _ in range(2))


def test_what_cannot_be_had_is_named_when_a_command_fails(workspace_of, nested, with_lfs, tmp_path, home):
    for folder in (tmp_path / "lib", nested.path / ".git/modules", nested.path / "vendor", nested.path / ".git/lfs"):
        shutil.rmtree(folder)
    with workspace_of(nested, setup="cat vendor/lib/lib.txt") as workspace:
        problem = workspace.set_up(workspace.checkout(workspace.base.commit))
    assert "the submodule vendor/lib is empty" in problem
    assert "the LFS file big one.bin is only a pointer" in next(home.traces.glob("*.jsonl")).read_text()


def test_a_clusters_machine_gets_the_extras(workspace_of, nested, with_lfs, tmp_path):
    nested.git("tag", "v1.0")
    with workspace_of(nested) as workspace:
        details = checkouts.describe(workspace, workspace.base.commit)
        base = workspace.base.commit
        sources = checkouts.unpack(details, workspace.mirror, base, tmp_path / "carried")
        checkout = Checkout(workspace.mirror, base, "main", tmp_path / "there", sources=sources)
    assert Repo(checkout.path).git("describe") == "v1.0"
    assert (checkout.path / "vendor/lib/deep/deep.txt").read_text() == "deep\n"
    assert (checkout.path / "big one.bin").read_text() == "content\n"
    assert not workspace.mirror.changes(base, checkout.snapshot())


def test_checkouts_lie_outside_a_home_with_a_space(tmp_path):
    assert " " not in str(Home(tmp_path / "Application Support" / "nightdesk").tries)
    assert Home(tmp_path / "a b").tries != Home(tmp_path / "a c").tries


def test_relative_addresses():
    assert resolve_url("../lib.git", "https://host/me/site.git/") == "https://host/me/lib.git"
    assert resolve_url("../../you/lib", "git@host:me/site") == "git@host:you/lib"
    assert resolve_url("./lib", "/srv/site") == "/srv/site/lib"
