import pytest

from fleet.errors import DeskError
from fleet.git import base_branch
from fleet.git.clone import Clone
from fleet.git.mirror import Mirror
from fleet.home import Home
from tests.repos import Repo


@pytest.fixture
def remote(tmp_path):
    """A repository whose default branch, `dev`, is one commit ahead of `main`."""
    remote = Repo(tmp_path / "remote", {"a": "1"})
    remote.git("switch", "-qc", "dev")
    remote.commit({"a": "2"})
    return remote


@pytest.fixture(params=["fetched", "asked"])
def find_remote_base(request, tmp_path):
    def fetched(remote, configured):
        mirror, default = Mirror.fetching(Home(tmp_path / "home"), "site", str(remote.path))
        return base_branch.in_mirror(mirror, configured, default)

    def asked(remote, configured):
        folder = tmp_path / "empty"
        folder.mkdir(exist_ok=True)
        base = base_branch.on_remote(folder, str(remote.path), configured)
        assert not list(folder.iterdir())
        return base

    return fetched if request.param == "fetched" else asked


@pytest.mark.parametrize(
    ("has_clone", "pushes", "expected"),
    [(True, False, False), (True, True, True), (False, False, True), (False, True, True)],
)
def test_only_a_clone_that_does_not_push_has_its_own_base(has_clone, pushes, expected):
    assert base_branch.comes_from_remote(has_clone=has_clone, pushes=pushes) is expected


def test_a_clones_base_does_not_depend_on_what_is_checked_out(remote):
    clone = Clone(remote.path)
    assert base_branch.in_clone(clone, None) == ("main", remote.git("rev-parse", "main"))
    assert base_branch.in_clone(clone, "dev") == ("dev", remote.git("rev-parse", "dev"))
    with pytest.raises(DeskError, match="it has no branch 'nope'"):
        base_branch.in_clone(clone, "nope")


def test_a_remotes_base_is_its_default_branch_unless_the_config_names_one(remote, find_remote_base):
    assert find_remote_base(remote, None) == ("dev", remote.git("rev-parse", "dev"))
    assert find_remote_base(remote, "main") == ("main", remote.git("rev-parse", "main"))


def test_a_branch_is_matched_by_its_whole_name(remote, find_remote_base):
    remote.git("branch", "old/refs/heads/stable")
    remote.git("tag", "stable")
    with pytest.raises(DeskError, match="the remote has no branch 'stable'"):
        find_remote_base(remote, "stable")


def test_a_remote_with_a_detached_head_needs_a_configured_base(remote, find_remote_base):
    remote.git("switch", "-q", "--detach")
    remote.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/heads/main")
    with pytest.raises(DeskError, match="cannot tell the remote's default branch: set 'base'"):
        find_remote_base(remote, None)
    assert find_remote_base(remote, "dev").name == "dev"


def test_an_empty_remote_has_no_base(repo, find_remote_base):
    with pytest.raises(DeskError, match="the remote is empty"):
        find_remote_base(repo, None)


@pytest.fixture
def local(tmp_path):
    """A clone of `origin`, whose default branch is `master`."""
    origin = Repo(tmp_path / "origin", {"a": "1"})
    origin.git("branch", "-m", "master")
    origin.git("clone", "-q", ".", tmp_path / "local")
    return Repo(tmp_path / "local")


def test_a_renamed_base_is_followed_even_once_the_reflog_is_gone(local):
    local.git("branch", "-m", "develop")
    local.git("switch", "-qc", "feature")
    assert base_branch.in_clone(Clone(local.path), None).name == "develop"
    with pytest.raises(DeskError, match="renamed to 'develop': change 'base'"):
        base_branch.in_clone(Clone(local.path), "master")
    local.git("reflog", "expire", "--expire=now", "--all")
    assert base_branch.in_clone(Clone(local.path), None, "develop").name == "develop"


def test_a_feature_that_tracks_the_default_branch_is_not_the_base(local):
    local.git("switch", "-qc", "feature", "origin/master")
    local.git("branch", "-D", "master")
    assert base_branch.in_clone(Clone(local.path), None, "master").name == "master"


def test_a_bare_clones_base_is_its_head(remote, tmp_path):
    remote.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    assert base_branch.in_clone(Clone(tmp_path / "bare"), None).name == "dev"


@pytest.mark.parametrize(("prune", "set_head"), [(True, False), (True, True), (False, True), (False, False)])
def test_a_base_is_behind_a_default_branch_that_the_remote_renamed(local, tmp_path, prune, set_head):
    local.commit({"mine": "1"})
    assert base_branch.find_lag(Clone(local.path), "master", None) is None
    origin = Repo(tmp_path / "origin")
    origin.git("branch", "-m", "main")
    tip = origin.commit({"a": "2"})
    local.git("fetch", "-q", "--prune" if prune else "--no-prune")
    if set_head:
        local.git("remote", "set-head", "origin", "-a")
    clone = Clone(local.path)
    name = base_branch.in_clone(clone, None).name
    assert base_branch.find_lag(clone, name, None) == ("master", "origin/main", tip, 1)
