"""Remotes that are not what they seem: an alias of ssh's, and a `pushurl` on a fork."""

import shutil

import pytest

from fleet.config.settings import ForgeSettings
from fleet.forges import connect
from tests.desk import wait_for
from tests.fleet.forges.servers import TOKEN, Server, serving


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")
@pytest.mark.parametrize(
    ("alias", "host", "key", "root"),
    [
        ("github.work", "github.com", "github.com", "https://api.github.com"),
        ("github.work", "ssh.github.com", "github.work", "https://api.github.com"),
        ("work.github.com", "github.com", "github.com", "https://api.github.com"),
        ("lab", "gitlab.example.invalid", "gitlab.example.invalid", "https://gitlab.example.invalid/api/v4"),
        ("github.work", "code.example.invalid", "github.work", "https://code.example.invalid/api/v3"),
        ("gitea.example.invalid", "ssh.example.invalid", "gitea.example.invalid", "https://gitea.example.invalid/api/v1"),
        ("github.com", "127.0.0.1", "github.com", "https://api.github.com"),
    ],
)  # fmt: skip
def test_the_token_goes_to_the_host_behind_an_alias(tmp_path, alias, host, key, root):
    (tmp_path / "config").write_text(f"Host {alias}\n  HostName {host}\n")
    sections = {key: ForgeSettings(token_command="echo made-up")}
    forge = connect(f"git@{alias}:me/site.git", sections, ssh_command=f"ssh -F {tmp_path}/config")
    assert (forge.api.root, forge.api._token.value()) == (root, "made-up")


def test_a_request_is_opened_from_a_fork_on_gitea_and_found_again(gitea, repo):
    repo.commit({"a": "1"})
    hosted = gitea.host_repo(repo)
    gitea.api("POST", "/orgs", username="forks")
    fork_url = hosted.api("POST", "/forks", organization="forks")["clone_url"]
    section = ForgeSettings(kind="gitea", token_command=f"echo {gitea.token}")
    forge = connect(hosted.url, {gitea.host: section}, push_url=fork_url)
    repo.git("commit", "--allow-empty", "-m", "Work")
    settings = forge.git_environment()
    assert f"http.{fork_url}.extraHeader" in settings.values()
    hosted.git("push", fork_url, "HEAD:refs/heads/nightdesk/work")
    wait_for(lambda: gitea.send("GET", f"/repos/forks/{hosted.name.split('/')[1]}/branches/nightdesk/work").is_success)
    opened = forge.open("nightdesk/work", "main", "Work", "")
    assert forge.open("nightdesk/work", "main", "Work", "") == opened
    assert [request["head"]["repo"]["owner"]["login"] for request in hosted.requests()] == ["forks"]


def forge_with_fork(server, kind):
    section = ForgeSettings(kind=kind, token_command=f"echo {TOKEN}")
    return connect(f"http://{server.host}/up/site", {server.host: section}, push_url=f"http://{server.host}/me/site")


def test_github_is_told_the_forks_owner():
    def branch(ref, repo):
        return {"ref": ref, "sha": "a", "repo": {"id": repo}}

    pull = {"number": 1, "html_url": "u", "state": "open", "head": branch("b", 2), "base": branch("main", 1)}
    with serving(Server()) as server:
        server.before = lambda call: (
            (200, {"id": 2, "owner": {"login": "me"}})
            if call.path.endswith("/me/site")
            else (200, pull if call.body else [pull] * any(each.body for each in server.calls))
        )
        forge = forge_with_fork(server, "github")
        assert forge.open("b", "main", "T", "") == forge.find("b", "main")
    assert {(call.body or call.query)["head"] for call in server.calls if "/up/site/pulls" in call.path} == {"me:b"}


def test_gitlab_opens_it_in_the_fork_with_the_target_named():
    request = {"iid": 1, "web_url": "u", "state": "opened", "sha": "a", "source_project_id": 2, "target_project_id": 1}
    with serving(Server()) as server:
        server.before = lambda call: (
            (200, {"id": 2 if "me%2F" in call.path else 1})
            if call.path.endswith("site")
            else (200, request if call.body else [request] * any(each.body for each in server.calls))
        )
        forge = forge_with_fork(server, "gitlab")
        assert forge.open("b", "main", "T", "") == forge.find("b", "main")
    [post] = [call for call in server.calls if call.body]
    assert (post.path, post.body["target_project_id"]) == ("/api/v4/projects/me%2Fsite/merge_requests", 1)


@pytest.mark.parametrize("push_url", ["git@github.com:Me/Site.git", "https://gitlab.com/other/site", "/srv/site"])
def test_the_same_repository_or_another_host_is_no_fork(push_url):
    assert connect("https://github.com/me/site", {}, push_url=push_url).fork is None
