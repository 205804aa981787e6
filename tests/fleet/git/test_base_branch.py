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
