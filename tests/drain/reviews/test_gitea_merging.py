"""What stops a merge on a real Gitea, and what becomes of the branch."""

import pytest

from tests.drain.reviews.test_gitea_cycle import push_to_main, requests, states
from tests.drain.reviews.test_gitea_cycle import site as site
from tests.drain.reviews.test_gitea_cycle import tip as tip
from tests.drain.reviews.test_merging import RULE, after_judging
from tests.gate.rules.helpers import ruled, write_rule

pytestmark = pytest.mark.slow


def branches(site):
    return site.git("ls-remote", "origin", "refs/heads/nightdesk/*").splitlines()


def test_the_owner_merges_past_failed_ci_only_once_told(desk, site, tip):
    site.report_ci(tip, "pending")
    assert "CI has not finished" in desk.run("decide", "merge", "t0001", status=3).stderr
    site.report_ci(tip, "failure")
    assert "CI fails" in desk.run("decide", "merge", "t0001", status=3).stderr
    assert requests(site) == ["open"]
    desk.run("decide", "merge", "t0001")
    assert (requests(site), branches(site)) == (["merged"], [])


def test_a_rule_merges_on_the_base_as_it_is_at_the_merge(desk, site, tip, monkeypatch):
    write_rule(desk, RULE)
    site.report_ci(tip, "success")
    judged = after_judging(monkeypatch, lambda: push_to_main(site, {"news": "1\n"}))
    assert "not verified together" not in desk.next_night()
    assert judged[1:] == [site.repo.git("rev-parse", "main")]
    assert (requests(site), ruled(desk), branches(site)) == (["merged"], ["t0001", "t0002"], [])


def test_ci_that_fails_during_the_judging_stops_the_merge(desk, repo, site, tip, monkeypatch):
    desk.enrol(repo, auto_merge=["dead-path"])
    site.report_ci(tip, "success")
    after_judging(monkeypatch, lambda: site.report_ci(tip, "failure"))
    desk.next_night()
    assert requests(site) == ["open"]


def test_a_dropped_requests_branch_goes_and_undo_has_the_work_redone(desk, site, tip):
    desk.run("decide", "drop", "t0001", "t0002")
    desk.next_night()
    assert (requests(site), branches(site)) == (["closed"], [])
    desk.run("decide", "undo")
    desk.next_night()
    assert (states(desk), requests(site)) == (["review", "review"], ["closed", "open"])
