"""CI that a commit's own checks do not show, and rules that a forge would let an admin merge past."""

import pytest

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
        assert site.connect().checks(head, 1) == verdict
