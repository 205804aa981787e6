"""A merge request, as a real Gitea takes and renders it."""

import pytest

from tests.desk import wait_for
from tests.nightdesk.text.conftest import Screen, hostile_repo
from tests.nightdesk.text.hostile import BRANCH, MARKUP, NAME, TEXT, Html, assert_plain

pytestmark = pytest.mark.slow


def test_a_request_into_a_hostile_base_mentions_links_and_closes_nothing(gitea, tmp_path, monkeypatch):
    desk, repo = Screen(tmp_path / "home"), hostile_repo(tmp_path / "site", "main")
    hosted = gitea.host_repo(repo)
    base = BRANCH.removeprefix("-")  # Gitea cannot open a request into a branch with a leading dash.
    hosted.git("push", "origin", f"main:refs/heads/{base}")
    hosted.api("POST", "/issues", title="An issue")
    monkeypatch.setenv("FORGE_TOKEN", gitea.token)
    desk.configure(
        projects=[{"path": str(repo.path), "name": NAME, "base": base, "allow": []}],
        push=True,
        forges={gitea.host: {"kind": "gitea", "token_env": "FORGE_TOKEN"}},
    )
    desk.hire("touch answer '@owner #1'")
    desk.add("--facts", TEXT, title=f"@owner Fixes #1 {TEXT}", verify=f"sh test.sh # @owner #1 {MARKUP}", project=NAME)
    desk.night()
    [request] = wait_for(hosted.requests, 5)
    assert request["base"]["ref"] == base
    assert_plain(f"{request['title']}\n{request['body']}")
    for text in (request["title"], request["body"]):
        asked = {"Text": text, "Mode": "comment", "Context": f"{gitea.url}/{hosted.name}"}
        page = Html(gitea.send("POST", "/markup", **asked).text)
        assert "@owner Fixes #1" in page.text.replace("\u200b", "")
        assert [link for link in page.links if "/commit/" not in link] == []
    page.assert_inert()
    assert MARKUP in page.text.replace("\u200b", "")
    assert hosted.api("GET", "/issues/1/timeline") in (None, [])
