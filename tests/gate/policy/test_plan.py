from itertools import product

from gate.model.entry import Entry
from gate.policy.locks import LockSet, shared_lock
from tests.gate.helpers import change, claim, ids, refused


def test_the_plan_sets_total_work_against_the_critical_path(desk):
    desk.add("--id", "a", "--estimate", "2m")
    desk.add("--id", "c", "--estimate", "3m", "--after", "a")
    desk.add("--id", "b", "--estimate", "4m", "--after", "a")
    desk.add("--id", "d", "--estimate", "1m", "--after", "b", "--after", "c")
    made = desk.json("plan")
    assert (made["order"], made["serial_s"], made["critical_s"]) == (list("abcd"), 600, 420)
    assert "10m of work; the critical path, a -> b -> d, takes 7m" in desk.run("plan").stdout


def test_the_order_takes_one_entry_at_a_time(desk):
    desk.add("--id", "z")
    desk.add("--id", "a")
    desk.add("--id", "b", "--after", "a")
    assert desk.json("plan")["order"] == ["a", "b", "z"]


def test_the_plan_has_five_categories(desk):
    for id in "abcd":
        desk.add("--id", id)
    desk.add("--id", "e", "--after", "b")
    claim(desk, "b")
    change(desk, "c", "state: pending", "needs: owner\nreason: fruitless")
    desk.run("decide", "done", "d")
    made = desk.json("plan")
    assert [made[name] for name in ("ready", "running", "exhausted", "done", "blocked")] == [[id] for id in "abcde"]


def test_an_entry_is_ready_once_what_it_comes_after_is_done_even_if_that_file_is_cleared_away(desk):
    desk.add("--id", "b", "--after", desk.add("--id", "a"))
    assert "comes after a" in refused(desk, "claim", "b", "--as", "ann")
    desk.run("decide", "done", "a")
    (desk.home / "queue/closed/a.md").unlink()
    assert ids(desk, "--ready") == ["b"]


def test_a_cycle_or_a_missing_id_is_refused(desk):
    desk.add("--id", "b", "--after", desk.add("--id", "a"))
    assert "a -> b -> a" in refused(desk, "edit", "a", "--after", "b")
    assert "a -> a" in refused(desk, "edit", "a", "--after", "a")
    assert "ghost, which is missing" in refused(desk, "edit", "a", "--after", "ghost")


def test_a_cycle_or_a_missing_id_that_was_edited_in_is_named(desk):
    desk.add("--id", "b", "--after", desk.add("--id", "a"))
    desk.add("--id", "c")
    change(desk, "a", "state: pending", "after: b, ghost")
    result = desk.run("list", "--ready")
    assert "makes a cycle" in result.stderr
    assert "ghost, which is missing" in result.stderr
    assert desk.json("plan")["blocked"] == ["a", "b"]
    assert ids(desk, "--ready") == ["c"]


def test_dependents_of_a_dropped_entry_go_to_the_owner_until_it_is_reopened_or_they_are_retried(desk):
    desk.add("--id", "b", "--after", desk.add("--id", "a"))
    desk.run("decide", "drop", "a")
    (group,) = desk.json("decide")["groups"]
    assert ([entry["id"] for entry in group["entries"]], group["reason"]) == (["b"], "dependency")
    desk.run("reopen", "a")
    assert desk.show("b")["needs"] is None
    desk.run("decide", "drop", "a")
    desk.run("decide", "retry", "b")
    assert ids(desk, "--ready") == ["b"]


def test_list_shows_a_snooze_while_it_lasts(desk):
    desk.run("decide", "snooze", desk.add(), "--for", "3d")
    assert "snoozed until 2027-03-04" in desk.run("list").stdout
    assert "pending" in desk.run("list", NIGHTDESK_NOW="2027-03-05T09:00").stdout


def test_a_table_of_locks_agrees_with_comparing_two_entries():
    paths = [[], ["."], ["a"], ["a/b"], ["a/b/c"], ["ab"], ["b", "a/bc"]]
    entries = [Entry(id="e", project=project, title="t", locks=locks) for project in "xy" for locks in paths]
    for held, asking in product(entries, entries):
        clash = held.project == asking.project and shared_lock(asking, held)
        assert LockSet([held]).overlaps(asking) == bool(clash), (held.locks, asking.locks)
