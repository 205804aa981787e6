from datetime import timedelta

import pytest

from tests.nightdesk.work.conftest import at


@pytest.fixture
def crew(desk):
    desk.configure(workers={"laptop": {"mode": "accept"}, "editor": {"mode": "manual"}, "ci": {"mode": "verify"}})
    desk.add("--id", "a")
    return desk


def test_assigning_adds_no_state_and_acceptance_is_stamped(crew):
    entry = crew.json("assign", "a", "laptop")
    assert (entry["state"], entry["assignee"], crew.json("list", "--ready")) == ("pending", "laptop", [])
    assert [each["id"] for each in crew.json("inbox", "--as", "laptop")] == ["a"]
    taken = crew.json("accept", "--as", "laptop")
    assert (taken["holder"], taken["accepted"]["by"]) == ("laptop", "laptop")
    crew.run("note", "a", "Mine now", "--token", taken["token"])


@pytest.mark.parametrize("verb", ["accept", "claim"])
def test_anyone_else_is_refused_by_name_with_nothing_changed(crew, verb):
    before = crew.json("assign", "a", "laptop")
    assert "assigned to laptop, not to editor" in crew.run(verb, "a", "--as", "editor", status=3).stderr
    assert crew.show("a") == before


def test_each_mode_is_offered_only_what_it_takes(crew):
    crew.run("claim", "--as", "laptop", status=3)
    crew.run("claim", "a", "--as", "laptop", status=3)
    assert "only check-only" in crew.run("assign", "a", "ci", status=3).stderr
    crew.add("--id", "b", "--check-only")
    assert crew.json("claim", "--as", "ci")["id"] == "b"


@pytest.mark.parametrize(("minutes", "taken"), [(60, False), (200, True)])
@pytest.mark.parametrize("rival", ["claim", "night"])
def test_nothing_takes_an_entry_inside_its_window(crew, rival, minutes, taken):
    crew.hire("echo 42 > answer")
    crew.run("assign", "a", "laptop")
    (crew.home / "work/tries/left-over").mkdir(parents=True)  # so that the orphan check runs too
    if rival == "night":
        crew.run("night", **at(crew, minutes))
    else:
        crew.run("claim", "--as", "editor", status=0 if taken else 3, **at(crew, minutes))
    entry = crew.show("a")
    assert (entry["state"] != "pending", entry["assignee"] is None, entry["misses"]) == (taken, taken, 0)


def test_a_late_accept_worker_can_still_accept_and_has_missed_nothing(crew):
    crew.run("assign", "a", "laptop")
    crew.run("night", **at(crew, 200))
    assert [entry["id"] for entry in crew.json("list", "--ready", **at(crew, 200))] == ["a"]
    assert crew.json("accept", "--as", "laptop", **at(crew, 201))["misses"] == 0


def test_two_misses_go_to_the_owner_and_retry_forgives_them(crew):
    crew.run("assign", "a", "editor")
    assert crew.json("assign", "a", "editor", **at(crew, 11))["misses"] == 1
    assert "never accepted" in crew.run("night", **at(crew, 22)).stdout
    assert crew.json("decide", "retry", "a")[0]["misses"] == 0


def test_the_night_runs_an_assigned_entry_with_its_own_worker(crew):
    crew.hire("true", "first")
    crew.hire("echo 42 > answer", "second")
    crew.run("assign", "a", "second")
    crew.night()
    assert [attempt["worker"] for attempt in crew.show("a")["attempts"]] == ["second"]


def test_handing_out_goes_by_class_and_load_and_keeps_locks_apart(crew):
    crew.configure(workers={"one": {"mode": "accept"}, "two": {"mode": "accept", "classes": ["task"]}})
    for flags in (["b"], ["c", "--class", "docs"], ["d", "--lock", "x"], ["e", "--lock", "x/y"]):
        crew.add("--id", *flags)
    handed = {entry["id"]: entry["assignee"] for entry in crew.json("assign", "--all")}
    assert handed == {"a": "one", "b": "two", "c": "one", "d": "two"}


def test_a_worker_cannot_assign(crew):
    crew.run("assign", "a", "editor", status=3, NIGHTDESK_AS="editor")


@pytest.mark.parametrize(("lease", "holder_at_200"), [([], "laptop"), (["--lease", "30m"], None)])
def test_an_accepted_entry_is_kept_at_least_to_the_end_of_its_window(crew, lease, holder_at_200):
    crew.run("assign", "a", "laptop")
    crew.run("accept", "--as", "laptop", *lease)
    (crew.home / "work/tries/left-over").mkdir(parents=True)
    for minutes, holder in ((60, "laptop"), (200, holder_at_200)):
        crew.run("inbox", "--as", "editor", **at(crew, minutes))  # The reaper runs before it.
        assert crew.show("a")["holder"] == holder
        crew.run("night", **at(crew, minutes))
        assert (crew.show("a")["holder"], crew.show("a")["misses"]) == (holder, 0)


def test_the_note_tells_work_that_waits_for_a_day_worker_from_work_that_nobody_will_take(crew):
    assert "1 task waits for a day worker" in crew.night()
    assert "for editor to claim" in crew.report()
    crew.configure(workers={"laptop": {"mode": "accept"}})
    assert 'no worker can take "a task": it is not assigned to laptop' in crew.next_night()
    crew.run("assign", "a", "laptop")
    for _ in ("inside its window", "past it"):
        note = crew.night()
        assert ("1 task waits for a day worker" in note, "no worker can take" in note) == (True, False)
        crew.date += timedelta(days=1)


def test_doctor_warns_of_a_window_shorter_than_the_wake_period(crew):
    crew.configure(workers={"slow": {"mode": "accept", "wakes": "4h"}, "hourly": {"mode": "accept", "wakes": "1h"}})
    said = crew.run("doctor", "--quick").stdout
    assert ("slow wakes every 4h, but its window is 3h" in said, "hourly wakes" in said) == (True, False)
