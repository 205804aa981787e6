"""The one contract, against a real Gitea and the stand-ins for GitHub and GitLab."""

import pytest

from fleet.forges import adapter
from fleet.forges.interface import ForgeError, NotMerged
from fleet.git.command import Git, GitError
from tests.fleet.forges.servers import serving
from tests.fleet.forges.servers_gitea import RealGitea
from tests.fleet.forges.servers_github import GitHub
from tests.fleet.forges.servers_gitlab import GitLab

pytestmark = pytest.mark.slow

BRANCH = "nightdesk/fix-é+1"
TEXT = ('Mend "the" link & more', "Red before,\n\ngreen after: 100% ✓")


@pytest.fixture(params=["github", "gitlab", "gitea"])
def site(request):
    if request.param == "gitea":
        yield RealGitea(request.getfixturevalue("gitea"), request.getfixturevalue("repo"))
    else:
        with serving({"github": GitHub, "gitlab": GitLab}[request.param]()) as server:
            yield server


def test_a_branch_gets_one_request_however_often_it_is_opened(site):
    commit, forge = site.push(BRANCH), site.connect()
    opened = forge.open(BRANCH, "main", *TEXT)
    assert (opened.state, opened.head) == ("open", commit)
    assert opened.url.endswith(f"/{opened.number}")
    assert site.connect().open(BRANCH, "main", "Other", "words") == opened == forge.request(opened.number)

    forge.close(opened.number)
    forge.close(opened.number)
    assert forge.open(BRANCH, "main", *TEXT) == opened._replace(state="closed")
    with pytest.raises(NotMerged, match="closed"):
        forge.merge(opened.number, commit)
    assert site.texts() == [TEXT]


def test_a_closed_request_into_another_base_is_not_ours(site):
    site.push(BRANCH), site.push("release/1")
    forge = site.connect()
    old = forge.open(BRANCH, "release/1", *TEXT)
    forge.close(old.number)
    assert forge.open(BRANCH, "main", *TEXT).state == "open"
    assert forge.open(BRANCH, "release/1", *TEXT) == old._replace(state="closed")


def test_only_the_verified_commit_merges_and_by_an_allowed_method(site):
    site.only_squash()
    verified, forge = site.push(BRANCH), site.connect()
    number = forge.open(BRANCH, "main", *TEXT).number
    newer = site.push(BRANCH)
    with pytest.raises(NotMerged):
        forge.merge(number, verified)
    assert forge.request(number).state == "open"

    forge.merge(number, newer)
    forge.merge(number, newer)
    forge.close(number)
    assert forge.open(BRANCH, "main", *TEXT)[::2] == (number, "merged")


def test_a_push_just_before_the_merge_call_is_not_merged(site, monkeypatch):
    verified, forge = site.push(BRANCH), site.connect()
    opened = forge.open(BRANCH, "main", *TEXT)
    site.push(BRANCH)
    monkeypatch.setattr(forge, "request", lambda number: opened)
    with pytest.raises(NotMerged, match=r"head out of date|Head branch was modified|SHA does not match"):
        forge.merge(opened.number, verified)
    assert site.connect().request(opened.number).state == "open"


def test_a_conflict_is_not_merged(site, monkeypatch):
    monkeypatch.setattr(adapter, "MERGE_PAUSES_S", (0.1,))
    commit, forge = site.push(BRANCH, conflict=True), site.connect()
    with pytest.raises(NotMerged, match=r"conflict|not mergeable"):
        forge.merge(forge.open(BRANCH, "main", *TEXT).number, commit)


def test_checks_are_the_worst_of_the_latest_reports_on_all_pages(site):
    commit, other, forge = site.push(BRANCH), site.push("other"), site.connect()
    site.report(other, "unit", "failure")
    assert forge.checks(commit) == "none"
    for name, state, verdict in [
        ("unit", "pending", "pending"),
        ("lint", "failure", "failed"),
        ("lint", "success", "pending"),
        ("unit", "success", "passed"),
    ]:
        site.report(commit, name, state)
        assert forge.checks(commit) == verdict
    for job in range(52 if isinstance(site, RealGitea) else 102):
        site.report(commit, f"job-{job}", "success")
    for name in ("unit", "zzz"):
        site.report(commit, name, "failure")
        assert forge.checks(commit) == "failed"
        site.report(commit, name, "success")


def test_what_is_missing_or_refused_is_an_error_and_never_a_state(site):
    with pytest.raises(ForgeError, match="404"):
        site.connect().request(7)
    with pytest.raises(ForgeError, match=r"head is invalid|source_branch does not exist|404"):
        site.connect().open("never-pushed", "main", *TEXT)
    with pytest.raises(ForgeError, match=r"401.*check that the token"):
        site.connect(token_command="echo wrong").request(1)


def test_git_reaches_a_private_repository_only_with_the_environment(gitea, repo):
    site = RealGitea(gitea, repo)
    git = Git(repo.path, isolated=True)
    with pytest.raises(GitError):
        git.run("ls-remote", site.remote)
    git.run("push", site.remote, "main:refs/heads/pushed", env=site.connect().git_environment())
    assert "refs/heads/pushed" in site.hosted.git("ls-remote", "origin")


def test_gitea_gives_the_open_request_and_not_its_closed_forerunner(gitea, repo):
    site = RealGitea(gitea, repo)
    site.push(BRANCH)
    forge = site.connect()
    forge.close(forge.open(BRANCH, "main", *TEXT).number)
    newer = site.hosted.api("POST", "/pulls", head=BRANCH, base="main", title="Again")
    assert forge.open(BRANCH, "main", *TEXT)[::2] == (newer["number"], "open")


def test_gitea_finds_a_merged_request_whose_branch_is_deleted(gitea, repo):
    site = RealGitea(gitea, repo)
    commit, forge = site.push(BRANCH), site.connect()
    opened = forge.open(BRANCH, "main", *TEXT)
    site.hosted.merge(opened.number, delete_branch_after_merge=True)
    assert forge.open(BRANCH, "main", *TEXT) == (opened.number, opened.url, "merged", commit)
