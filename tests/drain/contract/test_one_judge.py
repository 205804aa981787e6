"""Work is judged and recorded alike, whether a child, a repair or `finish` brings it."""

import sys

import pytest

pytestmark = pytest.mark.slow

SECRET = "s3cr3t-0123456789"


def finish(desk, id, *flags, status=0, **env):
    token = desk.json("claim", id, "--as", "bot")["token"]
    return desk.run("finish", id, "--token", token, *flags, status=status, **env)


def recorded_tries(desk):
    return [event["attempt"] for event in desk.events("entry") if event["attempt"]]


def on_branch(repo, files):
    repo.git("switch", "-C", "work")
    repo.commit(files)
    repo.git("switch", "main")


@pytest.mark.parametrize("way", ["night", "finish", "finish with work"])
def test_a_verify_that_was_never_red_goes_to_the_owner(desk, repo, task, way):
    repo.commit({"answer": "42\n"})
    on_branch(repo, {"unrelated": ""})
    desk.hire("true")
    if way == "night":
        desk.night()
    else:
        finish(desk, task, *(["--rev", "work"] if way == "finish with work" else []))
    entry = desk.show(task)
    assert (entry["state"], entry["reason"], repo.branches()) == ("pending", "green", [])
    assert (repo.git("rev-parse", "--short=10", "work") in entry["why"]) == (way == "finish with work")


def test_a_check_only_entry_needs_no_red(desk, repo, task):
    repo.commit({"answer": "42\n"})
    check = desk.add("--check-only")
    finish(desk, check)
    assert desk.show(check)["state"] == "done"


def test_work_on_an_older_base_counts_if_it_turns_todays_base_green(desk, repo, task):
    repo.commit({"answer": "42\n", "test.sh": 'test "$(cat answer)" = 42 || test -e waived\n'})
    on_branch(repo, {"waived": ""})
    red = repo.commit({"answer": "43\n"})
    finish(desk, task, "--rev", "work")
    entry = desk.show(task)
    assert (entry["state"], f"was red at {red}" in entry["result"]) == ("review", True)


def test_a_secret_is_refused_from_finish(desk, repo, task):
    desk.enrol(repo, env=["API_TOKEN"])
    on_branch(repo, {"answer": "42\n", "notes": SECRET})
    said = finish(desk, task, "--rev", "work", status=3, API_TOKEN=SECRET).stderr
    assert ("the value of API_TOKEN into notes" in said, SECRET in said, repo.branches()) == (True, False, [])


def test_a_secret_is_refused_from_a_repair(desk, repo):
    desk.enrol(repo, env=["API_TOKEN"])
    repo.commit({"README.md": "[guide](guide.md)\n", "guide.md": "# Guide\n"})
    repo.move("guide.md", f"{SECRET}.md")
    desk.run("night", API_TOKEN=f"guide]({SECRET}")  # The base holds the name, and only the repair makes the link.
    (attempt,) = recorded_tries(desk)
    assert (attempt["outcome"], attempt["detail"]) == ("fruitless", "it wrote the value of API_TOKEN into README.md")
    assert repo.branches() == []


def test_what_a_failing_check_prints_is_masked_in_a_repairs_record(desk, renamed):
    desk.enrol(renamed, env=["API_TOKEN"], check="echo $API_TOKEN; grep -q guide.md README.md")
    desk.run("night", API_TOKEN=SECRET)
    (attempt,) = recorded_tries(desk)
    assert (attempt["outcome"], SECRET in attempt["detail"]) == ("fruitless", False)


def test_every_kind_of_try_records_its_time(desk, task, renamed):
    desk.hire("echo 42 > answer")
    by_hand = desk.add()
    on_branch(renamed, {"answer": "42\n"})
    finish(desk, by_hand, "--rev", "work")
    desk.night()
    attempts = recorded_tries(desk)
    assert {attempt["worker"] for attempt in attempts if attempt["seconds"] > 0} == {"bot", "repair", "script"}


def test_an_entry_that_is_snoozed_while_its_merge_is_judged_is_not_merged(desk, repo, task):
    desk.hire("echo 42 > answer")
    desk.night()
    snooze = " ".join(
        [*(f"{name}='{value}'" for name, value in desk.env().items()), sys.executable, "-P -m nightdesk decide snooze"]
    )
    desk.enrol(repo, check=f"{snooze} {task}")
    tip = repo.git("rev-parse", "main")
    assert "snoozed" in desk.run("decide", "merge", task, status=3).stderr
    assert repo.git("rev-parse", "main") == tip
