from datetime import timedelta

import pytest

from drain.schedule.limits import Limits, PlannedTry
from fleet.config.settings import Night
from gate.model.events import Try, Usage
from tests.repos import Repo

pytestmark = pytest.mark.slow

FILES = {"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'}
FIX = "echo 42 > answer"


def hire(desk, script, **night):
    desk.hire(script)
    desk.configure(night=night, sandbox="off")


def tried(desk):
    return [event["entry"] for event in desk.events("entry") if event["verb"] == "claim"]


def most_at_once(desk):
    held, most = set(), 0
    for event in desk.events("entry"):
        (held.add if event["entry"]["state"] == "in_progress" else held.discard)(event["entry"]["id"])
        most = max(most, len(held))
    return most


def test_children_really_run_side_by_side_up_to_parallel(desk, task, tmp_path):
    ids = [task, desk.add(), desk.add()]
    meet = (
        f"touch {tmp_path}/here-$NIGHTDESK_ENTRY; until [ $(ls {tmp_path}/here-* | wc -l) -ge 2 ]; do sleep 0.05; done"
    )
    hire(desk, f"{meet}; {FIX}", parallel=2)
    desk.night()
    assert ([desk.show(id)["state"] for id in ids], most_at_once(desk)) == (["review"] * 3, 2)


def test_two_entries_on_one_lock_never_run_together(desk, repo):
    repo.commit(FILES)
    desk.add("--lock", "src")
    desk.add("--lock", "src/a.py")
    hire(desk, "true", parallel=4)
    desk.night()
    assert (len(tried(desk)), most_at_once(desk)) == (2, 1)


def test_projects_take_turns_within_a_night_and_across_nights(desk, repo, tmp_path):
    repo.commit(FILES)
    for name in ("api", "cli"):
        desk.enrol(Repo(tmp_path / name, FILES))
    for project in ("site", "site", "site", "api", "api", "cli"):
        desk.add(project=project)
    hire(desk, "true", max_tries=2)
    desk.night()
    desk.next_night()
    assert [entry["project"] for entry in tried(desk)] == ["site", "api", "cli", "site"]


@pytest.mark.parametrize("limit", ["max_open_reviews", "max_new_reviews", "max_tries"])
def test_parallel_tries_cannot_overshoot_a_limit_and_the_note_names_it(desk, repo, task, limit):
    for _ in range(3):
        desk.add()
    hire(desk, FIX, parallel=4, **{limit: 2})
    desk.night()
    note = desk.night()
    assert len(repo.branches()) == 2
    assert "2 tasks" in note
    assert {(event["limit"], event["left"]) for event in desk.events("limited")} == {(limit, 2)}


def test_a_full_project_waits_for_a_merge_while_others_go_on(desk, repo, task, tmp_path):
    second = desk.add()
    desk.enrol(api := Repo(tmp_path / "api", FILES))
    desk.add(project="api")
    hire(desk, FIX, max_open_reviews=1)
    desk.night()
    desk.next_night()
    assert (len(repo.branches()), len(api.branches()), desk.show(second)["attempts"]) == (1, 1, [])
    desk.run("decide", "drop", task)
    desk.next_night()
    assert desk.show(second)["state"] == "review"


def test_a_child_is_ended_at_the_until_time(desk, task):
    hire(desk, "sleep 300", until="04:16")
    with desk.start("night", NIGHTDESK_NOW=f"{desk.date}T04:15:54") as night:
        night.communicate(timeout=60)
    assert [attempt["outcome"] for attempt in desk.show(task)["attempts"]] == ["interrupted"]


def test_after_the_until_time_a_night_only_repairs(desk, renamed, task):
    renamed.commit({"a.md": "[a](docs/guide.md)"})
    hire(desk, FIX, until="23:30")
    desk.night()
    assert ([entry["class"] for entry in tried(desk)], desk.events("limited")[0]["limit"]) == (["dead-path"], "until")


def test_workers_keep_to_their_classes_and_a_later_night_goes_to_the_stronger(desk, task):
    desk.hire(FIX, "docs-only", classes=["docs"])
    desk.hire("true", "cheap")
    desk.hire(FIX, "strong", from_night=2)
    desk.night()
    desk.next_night()
    assert [(a["worker"], a["outcome"]) for a in desk.show(task)["attempts"]] == [
        ("cheap", "fruitless"),
        ("strong", "verified"),
    ]


def test_work_outside_every_workers_projects_is_counted(desk, task, tmp_path):
    desk.enrol(Repo(tmp_path / "api", FILES))
    desk.hire(FIX, projects=["api"])
    assert "no worker can take" in desk.night()


def test_allowances_never_add_up_to_more_than_the_budget():
    limits, job = (
        Limits(Night(parallel=2, budget_usd=5)),
        PlannedTry("site", child=True, makes_review=False, priced=True),
    )
    limits.count_try("site", Try(night="", worker="", outcome="fruitless", usage=Usage(charged_usd=1)))
    first = job._replace(allowance_usd=limits.allowance([], priced_candidates=3))
    second = job._replace(allowance_usd=limits.allowance([first], priced_candidates=2))
    assert (first.allowance_usd, second.allowance_usd) == (2, 2)
    assert limits.reached_limit(job, 0, [first, second]) == "budget_usd"
    assert limits.reached_limit(job._replace(priced=False), 0, [first, second]) is None


def test_a_failed_try_keeps_its_log_and_a_diff_that_applies(desk, repo, task, tmp_path):
    desk.hire("echo thinking; echo 43 > answer; printf '\\0\\1' > new.bin")
    desk.night()
    assert "thinking" in desk.run("logs", task).stdout
    (tmp_path / "patch").write_bytes(desk.run("logs", task, "--diff").stdout_bytes)
    repo.git("apply", str(tmp_path / "patch"))
    assert [(repo.path / name).read_bytes() for name in ("answer", "new.bin")] == [b"43\n", b"\0\1"]


def test_logs_are_cleared_by_age(desk, task):
    desk.hire("true")
    desk.night()
    desk.configure(workers={})
    for _ in range(5):
        desk.date += timedelta(days=5)
        desk.next_night()
    assert desk.json("logs", task)["tries"] == 1
    desk.next_night()
    assert "no log" in desk.run("logs", task, status=1).stderr


def test_a_key_that_a_child_writes_into_a_file_is_never_landed_or_kept(desk, repo, task):
    desk.hire(f"{FIX}; echo $API_KEY > notes.txt", env=["API_KEY"])
    desk.run("night", API_KEY="sk-made-up-0000")
    assert "the value of API_KEY into notes.txt" in desk.show(task)["attempts"][0]["detail"]
    assert (repo.branches(), "+***" in desk.run("logs", task, "--diff").stdout) == ([], True)
