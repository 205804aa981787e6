"""CI that a commit's own checks do not show, and rules that a forge would let an admin merge past."""

import pytest

from fleet import forges
from fleet.config.settings import ForgeSettings
from fleet.forges import adapter
from fleet.forges.interface import NotMerged
from tests.fleet.forges.servers import serving
from tests.fleet.forges.servers_github import GitHub
from tests.fleet.forges.servers_gitlab import GitLab


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(adapter, "MERGE_PAUSES_S", (0, 0))


@pytest.fixture
def github():
    with serving(GitHub()) as site:
        site.push("fix"), site.add("fix")
        yield site


def show_also(site, **fields):
    shown = site._shown
    site._shown = lambda request: shown(request) | fields


def answer(site, answers):
    site.before = lambda call: answers.get(call.path.rpartition("/")[2])


@pytest.mark.parametrize("state", ["blocked", "behind", "draft", "unknown"])
def test_github_is_not_asked_to_merge_past_the_rules_of_the_base(github, state):
    show_also(github, mergeable_state=state)
    with pytest.raises(NotMerged):
        github.connect().merge(1, github.heads["fix"])
    assert github.requests[0].state == "open"
    show_also(github, mergeable_state="clean")
    github.connect().merge(1, github.heads["fix"])
    assert github.requests[0].state == "merged"


@pytest.mark.parametrize(
    ("newest_first", "verdict"),
    [
        (["failure"], "failed"),
        (["startup_failure"], "failed"),
        ([None], "pending"),
        (["success", "cancelled"], "passed"),
    ],
)
def test_a_workflow_with_no_check_run_counts(github, newest_first, verdict):
    runs = [{"id": 9 - age, "workflow_id": 1, "conclusion": end} for age, end in enumerate(newest_first)]
    answer(github, {"runs": (200, {"workflow_runs": runs})})
    github.report("abc", "other", "success")
    assert github.connect().checks("abc") == verdict


@pytest.mark.parametrize(("conclusion", "verdict"), [("failure", "failed"), (None, "none")])
def test_a_token_that_may_not_read_actions_sees_the_failure_in_its_suite(github, conclusion, verdict):
    suites = {"check_suites": [{"conclusion": conclusion, "latest_check_runs_count": 0}]}
    answer(github, {"runs": (403, {"message": "Resource not accessible"}), "check-suites": (200, suites)})
    assert github.connect().checks("abc") == verdict


def test_the_last_look_comes_before_every_call_to_merge(github):
    answer(github, {"merge": (405, {"message": "Base branch was modified. Review and try the merge again."})})

    def last_look():
        if any(call.method == "PUT" for call in github.calls):
            raise LookupError

    with pytest.raises(LookupError):
        github.connect().merge(1, github.heads["fix"], last_look)
    assert sum(call.method == "PUT" for call in github.calls) == 1


@pytest.mark.parametrize(
    ("ref", "status", "verdict"),
    [
        ("refs/merge-requests/1/merge", "failed", "failed"),
        ("refs/merge-requests/1/merge", "manual", "pending"),
        ("refs/merge-requests/1/merge", "success", "passed"),
        ("fix", "success", "pending"),
    ],
)
def test_gitlab_reads_the_pipeline_that_ran_on_another_commit(ref, status, verdict):
    with serving(GitLab()) as site:
        head = site.push("fix")
        site.add("fix")
        show_also(site, head_pipeline={"id": 5, "sha": "f" * 40, "ref": ref, "status": status})
        answer(site, {"f" * 40: (200, {"parent_ids": ["0" * 40, head]})})
        assert site.connect().checks(head, 1) == verdict
        assert site.connect().checks(site.push("fix"), 1) == "pending"


@pytest.mark.parametrize(
    ("later_job", "later_run", "failed"),
    [
        ({}, {}, []),
        ({"conclusion": "skipped"}, {}, ["test"]),
        ({"name": "lint"}, {}, ["test"]),
        ({}, {"event": "push"}, ["test"]),
        ({}, {"workflow_id": 2}, ["test"]),
    ],
)
def test_a_github_job_stays_failed_until_its_own_workflow_does_it_again(github, later_job, later_run, failed):
    job = {"id": 1, "name": "test", "conclusion": "failure", "check_suite": {"id": 11}}
    run = {"id": 21, "workflow_id": 1, "event": "pull_request", "conclusion": "failure", "check_suite_id": 11}
    jobs = [job, job | {"id": 2, "conclusion": "success", "check_suite": {"id": 12}} | later_job]
    runs = [run, run | {"id": 22, "conclusion": "success", "check_suite_id": 12} | later_run]
    answer(github, {"check-runs": (200, {"check_runs": jobs}), "runs": (200, {"workflow_runs": runs})})
    assert github.connect().checks("abc") == ("failed" if failed else "passed")
    assert [job.name for job in github.connect().feedback().failed_jobs("abc")] == failed


def test_a_failed_workflow_is_seen_on_a_later_page(github):
    runs = [{"workflow_id": id, "conclusion": "success" if id < 100 else "startup_failure"} for id in range(101)]

    def page_of_runs(call):
        return call.path.endswith("/runs") and github.page(call, runs, lambda page: {"workflow_runs": page})

    github.before = page_of_runs
    assert github.connect().checks("abc") == "failed"


@pytest.mark.parametrize("prefix", ["", "Draft: ", "[Draft] ", "(draft) "])
def test_a_new_title_leaves_a_gitlab_draft_a_draft(prefix):
    with serving(GitLab()) as site:
        site.push("fix")
        site.add("fix", title=f"{prefix}Drafting")
        site.connect().describe(1, "New", "Text")
        assert site.texts() == [(f"{prefix}New", "Text")]


def test_a_new_title_leaves_a_gitea_draft_a_draft(gitea):
    gitea.api("POST", "/user/repos", name="drafts", auto_init=True, default_branch="main")
    gitea.api("POST", "/repos/owner/drafts/contents/a.txt", content="YQ==", new_branch="fix")
    section = ForgeSettings(kind="gitea", token_command=f"echo {gitea.token}")
    forge = forges.connect(f"{gitea.url}/owner/drafts.git", {gitea.host: section})
    request = forge.open("fix", "main", "WIP: Old", "")
    forge.describe(request.number, "New", "Text")
    shown = gitea.api("GET", f"/repos/owner/drafts/pulls/{request.number}")
    assert (shown["draft"], shown["title"], shown["body"]) == (True, "WIP: New", "Text")
