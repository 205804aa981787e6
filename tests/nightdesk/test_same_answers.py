"""The command line, the page, MCP and the dry run are asked the same questions, and must give the same answers."""

import html
import os
import re
import sys
from datetime import timedelta

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.nightdesk.server.page.conftest import _server, site

pytestmark = pytest.mark.slow

__all__ = ["_server", "site"]

FIX = "echo 42 > answer"


def ask_mcp(desk, worker, *calls):
    """Each call's result, or its refusal as text."""

    async def ask():
        words = ["-P", "-m", "nightdesk", "mcp", "--as", worker]
        server = StdioServerParameters(command=sys.executable, args=words, env=os.environ | desk.env())
        async with Client(server) as client:
            results = [await client.call_tool(tool, arguments) for tool, arguments in calls]
        return [result.content[0].text if result.is_error else result.structured_content for result in results]

    return anyio.run(ask)


def add(desk, id, *flags):
    return desk.add("--id", id, *flags, title=id)


def board(desk):
    return {column["title"]: column["cards"] for column in desk.json("board")["columns"] if column["cards"]}


def page_board(site):
    """The text of each card on the page's board, by its column and its id."""
    columns = {}
    for part in site.client.get("/board").text.split('<h2 class="label">')[1:]:
        title = part.partition(" ·")[0]
        columns[title] = dict(re.findall(r'class="link" href="/entries/([\w-]+)">(.*?)</a>', part, re.DOTALL))
    return columns


def dry_run(desk, action):
    steps = desk.json("night", "--dry-run")["steps"]
    return [(step["what"], step["worker"]) for step in steps if step["action"] == action]


def run_night(desk):
    """The title and the taker of each entry that a real night claims."""
    known = len(desk.events())
    desk.night()
    claims = [event["entry"] for event in desk.events()[known:] if event.get("verb") == "claim"]
    return [(entry["title"], entry["holder"]) for entry in claims]


def two_repairs(desk, repo):
    """The ids of two repairs that wait on one branch."""
    repo.commit({"A.md": "[guide](guide.md)\n", "B.md": "[guide](guide.md)\n", "guide.md": "# Guide\n"})
    repo.move("guide.md", "docs/guide.md")
    if repo.git("remote"):
        repo.git("push", "origin", "main")
    desk.night()
    return [entry["id"] for entry in desk.entries() if entry["state"] == "review"]


@pytest.fixture(autouse=True)
def _unsolved(repo):
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})


@pytest.fixture
def mixed(desk, monkeypatch):
    """A queue with an entry in every standing, each named for it. Two were claimed nine days ago."""
    tokens = {id: desk.json("claim", add(desk, id), "--as", id)["token"] for id in ("forgotten", "renewed")}
    desk.date += timedelta(days=9)
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
    desk.run("renew", "renewed", "--token", tokens["renewed"])
    add(desk, "second", "--priority", "2")
    add(desk, "first", "--priority", "1")
    add(desk, "blocked", "--after", "first")
    desk.run("escalate", add(desk, "escalated"), "Which way?")
    desk.run("escalate", add(desk, "snoozed"), "Which way?")
    desk.run("decide", "snooze", "snoozed")
    add(desk, "idea", "--proposal")
    desk.run("propose", add(desk, "plan", "--proposal"), "Rewrite it all", "--approval")


def test_what_is_ready(desk, mixed, site):
    ready = ["first", "second"]
    desk.hire(FIX)
    (listed,) = ask_mcp(desk, "bot", ("list", {"ready": True}))
    assert [entry["id"] for entry in desk.json("list", "--ready")] == ready
    assert [entry["id"] for entry in listed["entries"]] == ready
    assert [card["id"] for card in board(desk)["Ready"]] == ready
    assert list(page_board(site)["Ready"]) == ready
    desk.run("release", "renewed")  # or its holder is present, and the night starts no child
    assert [title for title, _ in dry_run(desk, "try")] == [*ready, "renewed"]


def test_what_needs_the_owner(desk, mixed, site):
    flagged = {"escalated", "plan"}
    (listed,) = ask_mcp(desk, "bot", ("list", {}))
    assert {line.split()[0] for line in desk.run("list").stdout.splitlines() if "needs you" in line} == flagged
    assert {entry["id"] for entry in listed["entries"] if entry["needs"] and not entry["snoozed"]} == flagged
    assert {card["id"] for card in board(desk)["Needs you"]} == flagged
    assert set(page_board(site)["Needs you"]) == flagged
    asked = {entry["id"] for group in desk.json("decide")["groups"] for entry in group["entries"]}
    assert asked == {field.removeprefix("shown:") for field in site.form() if field.startswith("shown:")}
    assert asked == flagged | {"forgotten"}
    desk.night()
    assert {entry["id"] for entry in desk.events("night_closed")[-1]["standing"]["decisions"]} == flagged


def test_what_is_overdue(desk, mixed, site):
    groups = {group["reason"]: group for group in desk.json("decide")["groups"]}
    assert [entry["id"] for entry in groups["overdue"]["entries"]] == ["forgotten"]
    assert [card["id"] for card in board(desk)["In progress"] if card["overdue"]] == ["forgotten"]
    assert [id for id, text in page_board(site)["In progress"].items() if "Over a week" in text] == ["forgotten"]
    desk.night()
    assert [entry["id"] for entry in desk.events("night_closed")[-1]["standing"]["overdue"]] == ["forgotten"]


def test_which_answers_fit(desk, mixed, site):
    buttons = re.findall(r'name="answer:task/(\w+)@\w+" value="(\w+)"', site.client.get("/").text)
    groups = desk.json("decide")["groups"]
    offered = [(group["reason"], choice["answer"]) for group in groups for choice in group["choices"]]
    assert [button for button in buttons if button[1] != "later"] == offered
    assert [answer for reason, answer in offered if reason == "approval"] == ["approve", "drop"]
    for group in groups:
        for choice in group["choices"]:
            desk.run("decide", choice["answer"], group["entries"][0]["id"])
            desk.run("decide", "undo")


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"classes": ["docs"]}, "does not take the class task"),
        ({"mode": "verify"}, "takes only check-only entries"),
        ({"mode": "accept"}, "takes only what is assigned to it"),
    ],
)
def test_who_may_take_an_entry(desk, keys, why):
    desk.hire(FIX, name="bot", **keys)
    add(desk, "job")
    assert why in desk.run("claim", "job", "--as", "bot", status=3).stderr
    assert why in ask_mcp(desk, "bot", ("claim", {"id": "job"}))[0]
    assert desk.json("work", "--as", "bot", "--max-idle", "1")["tries"] == []
    assert (dry_run(desk, "try"), dry_run(desk, "wait")) == ([], [("job", None)])
    assert run_night(desk) == []


@pytest.mark.parametrize(
    ("night", "expected"),
    [
        ({"max_open_reviews": 9}, [("check", "desk"), ("a", "script"), ("b", "other"), ("d", "script")]),
        ({"max_tries": 1}, [("check", "desk"), ("a", "script")]),
        ({"max_new_reviews": 2}, [("check", "desk"), ("a", "script"), ("b", "other")]),
        ({"max_open_reviews": 1}, [("check", "desk"), ("a", "script")]),
        ({"until": "03:00"}, [("check", "desk")]),
    ],
)
def test_what_a_night_tries(desk, night, expected):
    desk.hire(FIX)
    desk.hire(FIX, name="other")
    desk.configure(night=night)
    add(desk, "a", "--lock", "answer")
    desk.run("assign", add(desk, "b"), "other")
    add(desk, "c", "--lock", "answer")
    add(desk, "d")
    add(desk, "check", "--check-only")
    before = desk.events()
    assert dry_run(desk, "try") == expected
    assert desk.events() == before
    assert run_night(desk) == expected


def test_a_night_tries_nothing_where_a_worker_is_present(desk):
    desk.hire(FIX)
    add(desk, "job")
    desk.run("attend", "site", "--as", "bot")
    assert dry_run(desk, "skip") == [("job (held back by `attended`)", None)]
    assert run_night(desk) == []


def test_a_night_tries_what_a_merge_or_an_expired_lease_has_freed(desk, repo):
    desk.hire(FIX)
    add(desk, "first")
    desk.night()
    repo.git("merge", desk.show("first")["branch"])
    repo.commit({"test.sh": 'test "$(cat answer)" = 43\n'})
    add(desk, "later", "--after", "first")
    desk.run("claim", add(desk, "left"), "--as", "bot", "--lease", "1h")
    desk.date += timedelta(days=1)
    assert dry_run(desk, "try") == [("later", "script"), ("left", "script")] == run_night(desk)


def test_a_night_tries_what_comes_after_a_check_that_passes(desk):
    desk.hire(FIX)
    desk.add("--id", "check", "--check-only", title="check", verify="sh -n test.sh")
    add(desk, "later", "--after", "check")
    assert [step["action"] for step in desk.json("night", "--dry-run")["steps"]] == ["try", "try"]
    assert dry_run(desk, "try") == [("check", "desk"), ("later", "script")] == run_night(desk)


def test_a_standing_rule_leaves_a_paused_project_alone(desk):
    desk.run("escalate", add(desk, "job", "--class", "chore"), "Which way?")
    (desk.home / "rules").mkdir()
    (desk.home / "rules" / "drop.yaml").write_text("{class: chore, reason: escalated, decision: drop}")
    desk.run("pause", "site")
    assert dry_run(desk, "drop") == []
    desk.night()
    assert desk.show("job")["state"] == "pending"
    desk.run("resume", "site")
    assert dry_run(desk, "drop") == [("job", None)]
    desk.next_night()
    assert desk.show("job")["state"] == "dropped"


def test_an_assigned_repair_goes_to_its_worker_by_night_and_by_day(desk, renamed):
    desk.hire("sed -i s/guide.md/manual.md/ README.md")
    desk.configure(night={"max_new_reviews": 0})
    desk.night()
    (entry,) = desk.entries()
    desk.configure(night={})
    assert dry_run(desk, "try") == [(entry["title"], "repair")]
    assert desk.json("assign", "--all") == []
    desk.run("assign", entry["id"], "script")
    assert dry_run(desk, "try") == [(entry["title"], "script")]
    assert [each["outcome"] for each in desk.json("work", "--as", "script", "--max-idle", "1")["tries"]] == ["verified"]


@pytest.mark.parametrize(
    ("hold_back", "why"),
    [(("decide", "snooze", "ID"), "which is snoozed"), (("escalate", "ID", "Wait"), "which needs your answer first")],
)
def test_whether_a_pushed_review_may_merge(desk, repo, site, tmp_path, hold_back, why):
    repo.git("init", "--bare", "-b", "main", str(tmp_path / "origin"))
    repo.git("remote", "add", "origin", str(tmp_path / "origin"))
    desk.configure(push=True)
    held, chosen = two_repairs(desk, repo)
    desk.run(*(held if word == "ID" else word for word in hold_back))
    tip = repo.git("rev-parse", "main")
    (group,) = (group for group in desk.json("decide")["groups"] if group["reason"] == "review")
    assert "merge" not in [choice["answer"] for choice in group["choices"]]
    assert any(why in line for line in group["entries"][0]["evidence"])
    assert why in desk.run("decide", "merge", chosen, status=3).stderr
    assert why in html.unescape(site.send({f"answer:{chosen}": "merge"}))
    assert (repo.git("rev-parse", "main"), site.states()[1][0]) == (tip, "review")


def test_an_escalated_review_is_offered_no_merge_and_takes_none(desk, repo, site):
    first, second = two_repairs(desk, repo)
    desk.run("decide", "drop", second)
    desk.run("escalate", first, "Wait")
    (group,) = desk.json("decide")["groups"]
    assert "merge" not in [choice["answer"] for choice in group["choices"]]
    assert "needs your answer first" in desk.run("decide", "merge", first, status=3).stderr
    assert "needs your answer first" in site.send({f"answer:{first}": "merge"})
    assert desk.show(first)["state"] == "review"


def test_merged_work_that_was_overwritten_frees_nothing(desk, repo):
    desk.hire(FIX)
    add(desk, "first")
    desk.night()
    repo.git("merge", desk.show("first")["branch"])
    repo.commit({"answer": "43\n"})
    add(desk, "later", "--after", "first")
    desk.date += timedelta(days=1)
    assert (dry_run(desk, "verify"), dry_run(desk, "try")) == ([("first", None)], [])
    assert "its verify fails there" in desk.run("decide", "merge", "first", status=3).stderr
    assert run_night(desk) == []
