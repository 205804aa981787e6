"""What a real forge cannot be made to do on demand."""

import socket
import time
from base64 import b64encode
from types import SimpleNamespace

import pytest

from fleet.forges import adapter, api
from fleet.forges.interface import ForgeError, NotMerged
from fleet.git.command import Git, GitError
from tests.fleet.forges.servers import TOKEN, Server, serving
from tests.fleet.forges.servers_github import GitHub
from tests.fleet.forges.servers_gitlab import GitLab


@pytest.fixture(params=[GitHub, GitLab])
def site(request):
    """With one open request, from `fix`."""
    with serving(request.param()) as server:
        server.push("fix")
        server.add("fix")
        yield server


def only(kind):
    return pytest.mark.parametrize("site", [kind], indirect=True)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    for module in (api, adapter):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=waits.append, time=time.time))
    return waits


def test_our_request_is_found_behind_a_page_of_forks(site):
    for _ in range(101):
        site.add("fix", fork=True)
    assert site.connect().open("fix", "main", "Ours", "").number == 1


def test_a_request_that_appears_meanwhile_is_returned(site):
    site.push("race")

    def open_first(call):
        if call.method == "POST":
            site.add("race")

    site.before = open_first
    assert site.connect().open("race", "main", "Ours", "").number == len(site.requests) == 2


@pytest.mark.parametrize(
    ("limit", "waited"),
    [
        ((429, b"Retry later", {"Retry-After": 7}), [7, 7]),
        ((403, {"message": "Slow down"}, {"Retry-After": 3}), [3, 3]),
        ((403, {"message": "You have exceeded a secondary rate limit."}), [2, 4]),
        ((403, {}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1}), [1, 1]),
    ],
)
def test_a_short_rate_limit_is_waited_out(site, waits, limit, waited):
    site.script = [limit, limit]
    assert site.connect().request(1).state == "open"
    assert waits == waited


@pytest.mark.parametrize(
    ("headers", "waited"),
    [({}, [2, 4, 8]), ({"Retry-After": 40}, [40]), ({"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 2**40}, [])],
)
def test_a_long_rate_limit_is_an_error(site, waits, headers, waited):
    site.before = lambda call: (429, {}, headers)
    with pytest.raises(ForgeError, match="limiting the rate"):
        site.connect().request(1)
    assert waits == waited


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((502, b"<html>" + b"<p>down</p>" * 999), "502 .*Bad Gateway$"),
        ((200, b"<html>Sign in</html>"), "did not answer in JSON"),
        ((200, b""), "did not answer in JSON"),
        ((200, [1]), "cannot be used"),
        ((200, {"state": "closed"}), "cannot be used"),
        ((403, {"error": "insufficient_scope"}), "insufficient_scope"),
        ((500, {"message": f"bad\n\x1b{TOKEN} " * 99}), r"bad \\x1b\*\*\*"),
    ],
)
def test_an_odd_answer_is_a_short_error_without_the_token(site, waits, answer, cause):
    site.script = [answer]
    with pytest.raises(ForgeError, match=cause) as raised:
        site.connect().request(1)
    assert len(str(raised.value)) < 400 and TOKEN not in str(raised.value)
    assert not waits


def test_a_silent_or_absent_forge_is_an_error(site, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_S", 0.05)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        forge = site.connect(api=f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(ForgeError, match=r"cannot reach|no answer"):
            forge.request(1)
        silent.listen()
        with pytest.raises(ForgeError, match="no answer"):
            forge.request(1)


def test_a_redirect_is_followed_only_on_the_same_host(site, repo):
    site.push("other")
    moved = f"{site.root}/{'pulls' if site.kind == 'github' else 'merge_requests'}/{site.add('other').number}"
    site.script = [(301, {}, {"Location": moved})]
    forge = site.connect()
    assert forge.request(1).number == 2
    with serving(Server()) as elsewhere:
        site.before = lambda call: (
            302,
            {},
            {"Location": f"http://{elsewhere.host}{call.path}?service=git-upload-pack"},
        )
        with pytest.raises(ForgeError, match=f"redirects to http://{elsewhere.host}"):
            forge.request(1)
        with pytest.raises(GitError, match="302"):
            Git(repo.path).run("ls-remote", site.remote, env=forge.git_environment())
        assert not elsewhere.calls


def test_git_sends_the_token_for_that_repository_alone(site, repo):
    environment = site.connect().git_environment()
    for address in (site.remote, f"http://{site.host}/someone/else.git"):
        with pytest.raises(GitError):
            Git(repo.path).run("ls-remote", address, env=environment)
    user = {"github": "x-access-token", "gitlab": "oauth2"}[site.kind]
    login = "Basic " + b64encode(f"{user}:{TOKEN}".encode()).decode()
    sent = {(site.name in call.path, call.headers.get("Authorization")) for call in site.calls}
    assert sent == {(True, login), (False, None)}


@only(GitHub)
@pytest.mark.parametrize(
    ("status", "runs", "verdict"),
    [
        (None, ["success", "skipped"], "passed"),
        (None, ["skipped"], "none"),
        ("success", [None], "pending"),
        ("success", ["action_required"], "pending"),
        ("error", ["success"], "failed"),
        ("success", ["success"] * 100 + ["timed_out"], "failed"),
    ],
)
def test_github_joins_statuses_and_check_runs(site, status, runs, verdict):
    if status:
        site.report("abc", "ci", status)
    for conclusion in runs:
        site.run("abc", conclusion)
    assert site.connect().checks("abc") == verdict


@only(GitHub)
def test_github_squashes_where_the_branch_must_be_linear_and_outlasts_a_moving_base(site):
    site.linear_history = True
    refusals = [(405, {"message": "Base branch was modified. Review and try the merge again."})]
    site.before = lambda call: refusals.pop() if refusals and call.method == "PUT" else None
    site.connect().merge(1, site.heads["fix"])
    assert site.requests[0].method == "squash"


@only(GitLab)
def test_gitlab_is_given_a_bounded_time_to_check_a_merge(site, waits):
    site.checking = 8
    with pytest.raises(NotMerged, match="checking"):
        site.connect().merge(1, site.heads["fix"])
    assert sum(waits) < 10
    site.connect().merge(1, site.heads["fix"])
    assert site.requests[0].state == "merged"


@only(GitLab)
def test_gitlab_with_ci_turned_off_has_no_checks(site):
    site.settings["builds_access_level"] = "disabled"
    assert site.connect().checks("abc") == "none"


@only(GitLab)
def test_gitlab_under_a_sub_path_and_without_dot_git(site, repo):
    site.name, site.root = f"lab/{site.name}", f"/lab{site.root}"
    site.remote_suffix = ""
    forge = site.connect(api=f"http://{site.host}/lab/api/v4/")
    assert forge.request(1).state == "open"
    with pytest.raises(GitError):
        Git(repo.path).run("ls-remote", site.remote, env=forge.git_environment())
    assert site.calls[-1].path == "/lab/group/team/site.git/info/refs"
    assert site.calls[-1].headers["Authorization"].startswith("Basic ")
