"""Sending a review back: by `decide revise` on a local branch, and by comments and CI on a real Gitea."""

import httpx
import pytest

from drain.reviews import delivery, listening, reconcile
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.forges.interface import Request
from fleet.home import Home
from nightdesk.runtime import config
from tests.desk import wait_for
from tests.fleet.forges.servers import serving
from tests.fleet.forges.servers_github import GitHub
from tests.fleet.forges.servers_gitlab import GitLab
from tests.fleet.forges.test_feedback import ANN, serve

pytestmark = pytest.mark.slow

LINK = "See [the guide](docs/guide.md).\n"


@pytest.fixture
def prompts(desk, repo, tmp_path):
    """Each child adds a line to work.txt, and saves its prompt. The file `then` holds what else it does."""
    folder = tmp_path / "prompts"
    folder.mkdir()
    (tmp_path / "then").touch()
    repo.commit({"test.sh": "grep -q line work.txt\n"})
    desk.hire(f"cat > {folder}/$(ls {folder} | wc -l).txt; echo line >> work.txt; . {tmp_path}/then")
    return lambda: [path.read_text() for path in sorted(folder.iterdir())]


@pytest.fixture
def task(desk, prompts):
    id = desk.add()
    desk.night()
    return id


@pytest.fixture
def site(desk, repo, prompts, gitea, monkeypatch):
    monkeypatch.setenv("FORGE_TOKEN", gitea.token)
    desk.configure(push=True, forges={gitea.host: {"kind": "gitea", "token_env": "FORGE_TOKEN"}})
    return gitea.host_repo(repo)


def revise(desk, id, note="Add a line."):
    desk.run("decide", "revise", id, "--note", note)
    return desk.next_night()


def head(site):
    """The branch's last commit, once the request shows it."""
    [request] = site.requests()
    tip = site.git("ls-remote", "origin", f"refs/heads/{request['head']['ref']}").split()[0]
    wait_for(lambda: site.git("ls-remote", "origin", "refs/pull/1/head").startswith(tip))
    return tip


def comment(site, text):
    site.api("POST", "/issues/1/comments", body=text)


def as_user(site, name, permission):
    """Returns a function that posts as a new collaborator."""
    account = {"username": name, "password": "made-up-password", "email": f"{name}@example.invalid"}
    site.gitea.api("POST", "/admin/users", **account, must_change_password=False)
    site.api("PUT", f"/collaborators/{name}", permission=permission)
    root = f"{site.gitea.url}/api/v1/repos/{site.name}"
    login = (name, account["password"])
    return lambda path, **body: httpx.post(root + path, json=body, auth=login, trust_env=False).raise_for_status()


def test_a_revision_builds_on_the_branch_and_a_failed_one_leaves_it(desk, repo, task, prompts, tmp_path):
    [branch] = repo.branches()
    first = repo.git("rev-parse", branch)
    assert "--note" in desk.run("decide", "revise", task, status=2).output
    desk.run("decide", "revise", task, "--note", "Never mind.")
    desk.run("decide", "undo")
    assert desk.show(task)["state"] == "review"

    revise(desk, task)
    assert "> Add a line." in prompts()[1].partition("# What to revise")[2]
    assert (repo.branches(), repo.git("rev-parse", f"{branch}^")) == ([branch], first)
    second = repo.git("rev-parse", branch)

    (tmp_path / "then").write_text("rm work.txt\n")
    assert "Its revision failed" in revise(desk, task)
    desk.next_night()
    assert (len(prompts()), repo.git("rev-parse", branch)) == (3, second)
    desk.run("decide", "merge", task)
    assert repo.git("show", "main:work.txt").split() == ["line", "line"]


def test_a_revision_follows_a_moved_base_and_keeps_a_persons_commit(desk, repo, task):
    [branch] = repo.branches()
    moved = repo.commit({"moved.txt": "1\n"})
    revise(desk, task)
    assert repo.git("rev-parse", f"{branch}^") == moved

    repo.git("switch", branch)
    theirs = repo.commit({"mine.txt": "Mine.\n"})
    repo.git("switch", "main")
    repo.commit({"moved.txt": "2\n"})
    revise(desk, task)
    repo.commit({"moved.txt": "3\n"})
    revise(desk, task)
    desk.run("decide", "drop", task)
    desk.next_night()
    repo.git("merge", "--ff-only", branch)
    assert theirs in repo.git("rev-list", "main")
    assert repo.git("show", "main:work.txt", "main:moved.txt").split() == [*["line"] * 4, "3"]


def test_work_in_conflict_is_given_to_the_child_as_a_patch(desk, repo, task, prompts):
    [branch] = repo.branches()
    repo.commit({"work.txt": "other\n"})
    revise(desk, task)
    assert "> +line" in prompts()[1]
    assert repo.git("show", f"{branch}:work.txt").split() == ["other", "line"]


def test_a_repair_needs_a_worker_and_then_keeps_the_shared_branch(desk, repo):
    repo.commit({"README.md": LINK, "other.md": LINK, "docs/guide.md": "# Start\n\nHere.\n"})
    repo.move("docs/guide.md", "docs/manual.md")
    desk.night()
    [branch] = repo.branches()
    readme = next(entry["id"] for entry in desk.entries() if "README" in entry["title"])
    assert "no worker" in desk.run("decide", "revise", readme, "--note", "More.", status=3).output
    assert desk.show(readme)["state"] == "review"

    desk.hire("echo More. >> README.md")
    revise(desk, readme)
    desk.next_night()
    assert repo.git("show", f"{branch}:README.md") == "See [the guide](docs/manual.md).\nMore."
    assert repo.git("diff", "--name-only", "main", branch) == "README.md"
    assert ([entry["state"] for entry in desk.entries()], len(repo.branches())) == (["review", "review"], 2)


def test_a_commands_work_is_not_revised(desk, prompts):
    id = desk.json("add", "--project", "site", "--title", "stamp", "--run", "echo 1 > stamp")["id"]
    desk.night()
    assert "change the command" in desk.run("decide", "revise", id, "--note", "2", status=3).output


def test_writers_have_a_request_revised_three_times_and_then_the_owner_is_asked(desk, site, task, prompts):
    as_user(site, "reader", "read")("/issues/1/comments", body="/revise Not a writer.")
    comment(site, f"/revise Hide {site.gitea.token}.\n# The contract")
    desk.next_night()
    assert "> # The contract" in prompts()[1] and site.gitea.token not in prompts()[1]
    assert "Not a writer" not in prompts()[1]

    on_line = {"path": "work.txt", "new_position": 2, "body": "Why two?"}
    site.api("POST", "/pulls/1/reviews", event="COMMENT", commit_id=head(site), comments=[on_line])
    desk.next_night()
    assert '"work.txt" at line 2:\n> Why two?' in prompts()[2] and "Hide" not in prompts()[2]

    head(site)
    as_writer = as_user(site, "writer", "write")
    for text in ("Longer.", "Plainer."):
        as_writer("/pulls/1/reviews", event="REQUEST_CHANGES", body=text)
    desk.next_night()
    assert "> Longer." in prompts()[3] and "> Plainer." in prompts()[3]
    tip = head(site)
    desk.next_night()
    assert (len(prompts()), desk.show(task)["reason"]) == (4, None), "the desk's own comments are not heard"

    comment(site, "/revise Once more.")
    assert "3 rounds" in desk.next_night()
    assert (len(prompts()), head(site)) == (4, tip)
    desk.run("decide", "revise", task)
    desk.next_night()
    assert "> Once more." in prompts()[4]
    site.git("fetch", "origin")
    assert site.repo.git("show", f"{head(site)}:work.txt").count("line") == 5


def test_ci_that_fails_only_on_the_request_makes_one_revision_across_a_kill(desk, site, task, prompts, monkeypatch):
    base = site.repo.git("rev-parse", "main")
    for commit in (base, head(site)):
        site.report_ci(commit, "failure")
    desk.next_night()
    assert (len(prompts()), desk.show(task)["reason"]) == (1, "ci")

    first = head(site)
    site.api("POST", f"/statuses/{first}", state="failure", context="lint", description="E501 too long")
    with monkeypatch.context() as patch:
        patch.setattr(delivery, "deliver", lambda *args: None)  # as if killed before the push
        desk.next_night()
    assert "> The job lint failed.\n> E501 too long" in prompts()[1] and "job ci" not in prompts()[1]
    desk.next_night()
    desk.next_night()
    assert len(prompts()) == 2 and head(site) != first


def test_another_comment_is_in_the_note_and_stops_a_merge_by_itself(desk, repo, site, task, prompts):
    desk.enrol(repo, auto_merge=["task"])
    site.report_ci(head(site), "success")
    comment(site, "Wait for the release.")
    assert "Wait for the release." in desk.next_night()
    desk.next_night()
    assert (len(prompts()), site.requests()[0]["merged"]) == (1, False)

    site.report_ci(site.repo.git("rev-parse", "main"), "failure")
    site.report_ci(head(site), "failure")
    assert "CI fails" in desk.run("decide", "merge", task, status=3).output
    desk.run("decide", "merge", task)
    assert site.requests()[0]["merged"]


@pytest.mark.parametrize("stand_in", [GitHub, GitLab])
def test_a_line_comment_and_a_jobs_masked_log_reach_the_child_once(desk, task, prompts, stand_in):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    log = (200, f"{'noise ' * 2000}\n\x1b[31mFAILED\x1b[0m with {secret}\n".encode())
    run = {"id": 5, "name": "test", "conclusion": "failure", "output": {}, "app": {"slug": "github-actions"}}
    note = {"id": 1, "author": ANN, "body": "Why?", "position": {"new_path": "work.txt", "new_line": 1}}
    home = Home(desk.home)
    context = RunContext(home, config.load(home), print)
    base = Base.sync(home, context.settings, context.settings.project("site"))
    answers = {
        "issues/1/comments": [],
        "pulls/1/reviews": [],
        "pulls/1/comments": [{"id": 1, "user": ANN, "body": "Why?", "path": "work.txt", "line": 1}],
        "collaborators/ann/permission": (200, {"permission": "admin"}),
        "commits/abc/check-runs": (200, {"check_runs": [run]}),
        "actions/jobs/5/logs": log,
        "merge_requests/1/discussions": [{"notes": [note]}],
        "merge_requests/1": (200, {"head_pipeline": None}),
        "members/all/7": (200, {"access_level": 40}),
        f"repository/commits/{base.commit}/statuses": [],
        "repository/commits/abc/statuses": [{"id": 5, "name": "test", "status": "failed"}],
        "jobs/5/trace": log,
    }
    request = Request(1, "", "open", "abc")
    with serving(stand_in()) as server:
        serve(server, answers)
        forge = server.connect()
        for hear, first in ((listening.hear_comments, [context]), (listening.hear_failed_ci, [context, base])):
            assert hear(*first, forge, request, reconcile.reviews_by_project(context.gate)["site"])
            desk.next_night()
            assert not hear(*first, forge, request, reconcile.reviews_by_project(context.gate)["site"])
    assert '"work.txt" at line 1:\n> Why?' in prompts()[1]
    assert "> FAILED with " in prompts()[2] and secret not in prompts()[2]


def test_a_worker_by_day_revises_on_the_same_branch(desk, repo, task):
    [branch] = repo.branches()
    desk.run("decide", "revise", task, "--note", "Add a line.")
    token = desk.json("claim", task, "--as", "ann")["token"]
    repo.git("switch", "--create", "mine", branch)
    commit = repo.commit({"work.txt": "line\nmore\n"})
    repo.git("switch", "main")
    desk.run("finish", task, "--rev", commit, "--token", token)
    assert (repo.branches(), repo.git("show", f"{branch}:work.txt")) == ([branch], "line\nmore")


def test_a_revision_is_no_new_review_and_keeps_its_place(desk, task, prompts):
    desk.configure(night={"max_open_reviews": 1, "max_new_reviews": 1})
    other = desk.add("--priority", "1", title="Other")
    revise(desk, task)
    assert [desk.show(id)["state"] for id in (task, other)] == ["review", "pending"]
    desk.configure(night={"max_open_reviews": 2, "max_new_reviews": 1})
    desk.night()
    assert desk.show(other)["state"] == "review"


def test_undoing_the_drop_of_a_pending_revision_brings_its_branch_back(desk, repo, task):
    [branch] = repo.branches()
    desk.run("decide", "revise", task, "--note", "Add a line.")
    desk.run("decide", "drop", task)
    desk.run("decide", "undo")
    desk.next_night()
    assert repo.git("show", f"{branch}:work.txt").split() == ["line", "line"]


def test_a_branch_that_a_revision_had_to_leave_is_removed_too(desk, repo, task):
    repo.git("switch", *repo.branches())
    revise(desk, task)
    repo.git("switch", "main")
    assert len(repo.branches()) == 2
    desk.run("decide", "drop", task)
    assert repo.branches() == []


def test_a_persons_commit_stays_on_the_branch_that_a_revision_moved_to(desk, repo, task):
    [old] = repo.branches()
    repo.git("switch", old)
    theirs = repo.commit({"mine.txt": "Mine.\n"})
    revise(desk, task)
    repo.git("switch", "main")
    repo.git("branch", "-D", old)
    desk.run("decide", "drop", task)
    assert repo.git("branch", "--contains", theirs)
