"""The whole cycle, against a real Gitea."""

import pytest

from drain.reviews import delivery
from gate.verbs import reconciling
from tests.desk import wait_for

pytestmark = pytest.mark.slow

LINK = "# Site\n\nSee [the guide](docs/guide.md).\n"


@pytest.fixture
def site(desk, repo, gitea, monkeypatch):
    """Two pages link to one that was renamed, and the desk pushes to Gitea."""
    repo.commit({"README.md": LINK, "other.md": LINK, "docs/guide.md": "# Start\n\nHere.\n"})
    repo.move("docs/guide.md", "docs/manual.md")
    monkeypatch.setenv("FORGE_TOKEN", gitea.token)
    desk.configure(push=True, forges={gitea.host: {"kind": "gitea", "token_env": "FORGE_TOKEN"}})
    return gitea.host_repo(repo)


@pytest.fixture
def tip(desk, site):
    """The head of request 1, which repairs both pages."""
    desk.night()
    return site.requests()[0]["head"]["sha"]


def states(desk):
    return [entry["state"] for entry in desk.entries()]


def requests(site):
    return ["merged" if request["merged"] else request["state"] for request in site.requests()]


def push_to_main(site, files):
    site.repo.commit(files)
    site.git("push", "origin", "main")


def commit_on_branch(site):
    branch = site.requests()[0]["head"]["ref"]
    site.git("fetch", "origin")
    site.repo.git("switch", "--detach", f"origin/{branch}")
    commit = site.repo.commit({"mine.txt": "Mine.\n"})
    site.git("push", "origin", f"HEAD:{branch}")
    site.repo.git("switch", "main")
    return commit


def forge_goes_down(desk, gitea):
    """git still answers, and the API does not. Returns the config that ends the outage."""
    working = desk.config["forges"]
    desk.configure(forges={gitea.host: {**working[gitea.host], "api": f"{gitea.url}/gone"}})
    return working


def test_the_request_holds_the_evidence_and_none_of_the_owners_unpushed_work(desk, repo, site):
    base = repo.git("rev-parse", "main")
    repo.commit({"private.txt": "Not yet.\n"})
    note = desk.night()
    [request] = site.requests()
    assert request["html_url"] in note and repo.branches() == []
    assert f"red at {base}, and is green at {request['head']['sha']}" in request["body"]
    assert "docs/guide.md" in request["body"] and "No check ran" in request["body"]
    assert [file["filename"] for file in site.api("GET", "/pulls/1/files")] == ["README.md", "other.md"]
    desk.next_night()
    assert (states(desk), requests(site)) == (["review", "review"], ["open"])

    for path in (desk.home / "queue").glob("t*.md"):
        path.write_text("---\n: [\n")
    desk.next_night()
    assert requests(site) == ["open"], "an entry that cannot be read keeps its request"


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_a_merged_request_is_done(desk, site, tip, style):
    site.merge(1, style, delete_branch_after_merge=True)
    assert "Handled: 1 review merged" in desk.next_night()
    assert states(desk) == ["done", "done"]


def test_a_closed_request_is_dropped_but_not_while_the_forge_is_down(desk, gitea, site, tip):
    site.api("PATCH", "/pulls/1", state="closed")
    working = forge_goes_down(desk, gitea)
    assert desk.next_night().count("could not be followed") == 1
    assert states(desk) == ["review", "review"]
    desk.configure(forges=working)
    desk.next_night()
    assert (states(desk), requests(site)) == (["dropped", "dropped"], ["closed"])


def test_a_conflict_is_redone_and_the_stale_request_closed(desk, site, tip):
    push_to_main(site, {"README.md": LINK.replace("See", "Read")})
    desk.next_night()
    assert (states(desk), requests(site)) == (["review", "review"], ["closed", "open"])
    assert site.requests()[0]["head"]["sha"] == tip


def test_a_branch_with_a_persons_commit_is_neither_merged_nor_redone(desk, repo, site, tip):
    theirs = commit_on_branch(site)
    desk.enrol(repo, auto_merge=["dead-path"])
    site.report_ci(theirs, "success")
    assert "has changed since it was verified" in desk.run("decide", "merge", "t0001", status=1).stderr
    desk.next_night()
    push_to_main(site, {"README.md": LINK.replace("See", "Read")})
    desk.next_night()
    assert (states(desk), requests(site)) == (["review", "review"], ["open"])
    assert site.requests()[0]["head"]["sha"] == theirs


def test_failed_ci_needs_the_owner_until_it_passes(desk, site, tip):
    site.report_ci(tip, "failure")
    assert "CI fails on" in desk.next_night().partition("Needs you")[2]
    assert f"CI fails on {site.requests()[0]['html_url']}" == desk.show("t0001")["why"]
    site.report_ci(tip, "success")
    assert "CI fails" not in desk.next_night()
    assert (states(desk), requests(site)) == (["review", "review"], ["open"])


def test_the_owner_merges_on_the_forge_and_the_clone_is_left_alone(desk, repo, site, tip):
    main = repo.git("rev-parse", "main")
    desk.run("decide", "merge", "t0001")
    assert (states(desk), requests(site), repo.git("rev-parse", "main")) == (["done", "done"], ["merged"], main)


def test_dropping_one_repair_closes_the_request_and_offers_the_rest(desk, site, tip):
    desk.run("decide", "drop", "t0001")
    assert "no longer wanted" in desk.run("decide", "merge", "t0002", status=3).stderr
    desk.next_night()
    assert (states(desk), requests(site)) == (["dropped", "review"], ["closed", "open"])
    assert [file["filename"] for file in site.api("GET", "/pulls/2/files")] == ["other.md"]


def test_a_retried_reviews_request_is_closed_once_the_forge_is_back(desk, gitea, site, tip):
    desk.run("decide", "retry", "t0001", "t0002")
    working = forge_goes_down(desk, gitea)
    assert "could not be closed" in desk.next_night()
    desk.configure(forges=working)
    desk.next_night()
    assert requests(site) == ["closed", "open"]  # With no worker, the repairs are made again.


def test_a_listed_class_merges_by_itself_once_ci_has_passed(desk, repo, site, tip):
    desk.enrol(repo, auto_merge=["dead-path"])
    site.report_ci(tip, "pending")
    desk.next_night()
    assert requests(site) == ["open"]
    site.report_ci(tip, "success")
    notes = desk.next_night()
    assert requests(site) == ["merged"]
    notes += desk.next_night()
    assert (notes.count("Handled: 1 review merged"), states(desk)) == (1, ["done", "done"])


def test_a_pause_while_the_merge_is_judged_stops_it(desk, repo, site, tip):
    pause = '{"pauses": [{"project": null, "since": "2020-01-01T00:00:00Z"}]}'
    desk.enrol(repo, auto_merge=["dead-path"], check=f"echo '{pause}' > {desk.home}/pauses.json")
    site.report_ci(tip, "success")
    desk.next_night()
    assert (desk.home / "pauses.json").exists() and requests(site) == ["open"]


def test_a_childs_workflow_gets_no_request_until_the_owner_merges_it(desk, repo, site):
    desk.configure(allow=[])
    desk.enrol(repo, auto_merge=["task"])
    id = desk.add("--weak-verify", verify="grep 42 answer")
    desk.hire("echo 42 > answer; echo 'language: c' > .travis.yml")
    desk.night()
    assert requests(site) == []
    desk.run("decide", "merge", id)
    assert (states(desk), requests(site)) == (["done"], ["merged"])


def test_without_ci_it_waits_for_one_to_register_and_every_class_must_be_listed(desk, repo, site, tip):
    desk.enrol(repo, auto_merge=["dead-path"])
    desk.night()
    second = desk.home / "queue" / "t0002.md"
    second.write_text(second.read_text().replace("class: dead-path", "class: advisory"))
    desk.next_night()
    assert requests(site) == ["open"]
    desk.enrol(repo, auto_merge=["dead-path", "advisory"])
    desk.night()
    assert requests(site) == ["merged"]


def test_work_is_delivered_after_an_outage_with_no_new_child(desk, gitea, site, tmp_path):
    desk.configure(allow=[])
    desk.add("--weak-verify", verify="grep 42 answer")
    desk.hire(f"echo 42 > answer; echo >> {tmp_path}/runs")
    desk.configure(sandbox="off")
    working = forge_goes_down(desk, gitea)
    assert desk.night().count("could not be delivered") == 1
    desk.configure(forges=working)
    assert site.url.removesuffix(".git") + "/pulls/1" in desk.next_night()
    assert (requests(site), (tmp_path / "runs").read_text()) == (["open"], "\n")


class Crash(BaseException):
    pass


def crash_at(desk, monkeypatch, module, step):
    def crash(*args, **options):
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(module, step, crash)
        desk.night()


def test_a_crash_after_each_step_leaves_one_branch_and_one_request(desk, site, monkeypatch):
    for module, step in [
        (delivery, "_push"),
        (delivery.request_text, "body"),
        (delivery, "remember_request"),
        (reconciling, "record_published"),
    ]:
        crash_at(desk, monkeypatch, module, step)
    note = desk.night()
    [request] = site.requests()
    assert request["html_url"] in note
    assert len(site.git("ls-remote", "origin", "refs/heads/nightdesk/*").splitlines()) == 1


@pytest.mark.parametrize("way", ["drop", "close"])
def test_a_request_that_a_crash_left_unrecorded_can_be_turned_down(desk, site, monkeypatch, way):
    crash_at(desk, monkeypatch, delivery, "remember_request")
    if way == "drop":
        desk.run("decide", "drop", "t0001", "t0002")
    else:
        site.api("PATCH", "/pulls/1", state="closed")
    assert "review" not in desk.next_night()
    assert (states(desk), requests(site)) == (["dropped", "dropped"], ["closed"])


def test_a_request_is_followed_and_nothing_written_once_pushing_is_off(desk, repo, site, tip):
    desk.enrol(repo, push=False, auto_merge=["dead-path"])
    desk.next_night()
    assert (states(desk), requests(site)) == (["review", "review"], ["open"])
    site.merge(1, "squash")
    desk.next_night()
    assert repo.branches() == []
    site.git("pull", "origin", "main")
    desk.next_night()
    assert states(desk) == ["done", "done"]


def test_a_title_and_facts_close_and_reference_no_issue(desk, site):
    """The control at the end shows that the same words do act when they are not the desk's."""
    for title in ("Stays open", "Control"):
        site.api("POST", "/issues", title=title)
    words = f"Fixes #1 for @owner, closes {site.url.removesuffix('.git')}/issues/1"
    desk.configure(allow=[])
    desk.add("--facts", f"```\n{words}\n/close", "--weak-verify", title=words, verify="grep 42 answer")
    desk.hire("echo 42 > answer")
    desk.night()
    [request] = site.requests()
    site.merge(3, "merge", MergeMessageField=request["body"])
    site.git("pull", "origin", "main")
    site.repo.commit(message="Fixes #2")
    site.git("push", "origin", "main")
    wait_for(lambda: site.api("GET", "/issues/2")["state"] == "closed")
    assert site.api("GET", "/issues/1")["state"] == "open"
    assert not site.api("GET", "/issues/1/timeline")


def test_a_request_holds_no_secret_that_escaping_would_disguise(desk, repo, site):
    password = "kq7@zr4#9wmx2"
    desk.configure(allow=[])
    desk.add("--weak-verify", "--facts", f"Log in with {password}.", verify=f"PW='{password}' grep 42 answer")
    (desk.home / "secrets.env").write_text(f"DB_PASSWORD='{password}'\n")
    desk.hire("echo 42 > answer")
    desk.run("night", DB_PASSWORD=password)
    body = site.requests()[0]["body"]
    assert "Log in with ***." in body and "PW='***' grep" in body


def test_a_chores_request_is_refreshed_until_a_person_commits_on_it(desk, site):
    push_to_main(site, {"README.md": None, "other.md": None, "wanted": "1\n"})
    pins = {"every": "1d", "run": "cp wanted pinned"}
    desk.configure(chores={"pins": pins})
    desk.night()
    push_to_main(site, {"wanted": "2\n"})
    desk.configure(chores={"pins": pins | {"task": "Pin what is wanted"}})
    desk.next_night()
    [request] = site.requests()
    assert (request["state"], request["title"]) == ("open", "nightdesk: Pin what is wanted")
    theirs = commit_on_branch(site)
    assert site.repo.blob(theirs, "pinned") == b"2\n"
    push_to_main(site, {"wanted": "3\n"})
    desk.next_night()
    assert (states(desk), requests(site)) == (["review"], ["open"])
    assert site.git("ls-remote", "origin", request["head"]["ref"]).startswith(theirs)
