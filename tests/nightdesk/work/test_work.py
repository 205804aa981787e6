import json
import signal
from datetime import timedelta
from importlib import metadata

import pytest

from fleet.home import Home
from gate.model.events import Try, Usage
from gate.model.roles import DESK
from gate.storage.batch import Gate
from gate.verbs import leases, tries
from nightdesk.runtime import services
from tests.desk import is_running, wait_for
from tests.nightdesk.work.conftest import at

pytestmark = pytest.mark.slow

FIX = "echo 42 > answer"
PATIENT = ["--interval", "0.2s", "--max-idle", "300", "--json"]


@pytest.fixture
def start(desk):
    """Starts a `work` process, which does not outlive the test."""
    started = []

    def start(name):
        started.append(desk.start("work", "--as", name, *PATIENT))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def work(desk, *flags, name="script", **options):
    summary = desk.json("work", "--as", name, "--max-idle", "1", *flags, **options)
    return summary["ended"], [(each["id"], each["outcome"]) for each in summary["tries"]]


def test_two_workers_do_a_and_b_at_once_and_c_waits_for_both_merges(desk, repo, start, tmp_path):
    # Neither child can finish until the other has started.
    meet = f"touch {tmp_path}/$NIGHTDESK_ENTRY; until [ -e {tmp_path}/a -a -e {tmp_path}/b ]; do sleep 0.05; done"
    for name in ("one", "two"):
        desk.hire(f"{meet}; echo true > $NIGHTDESK_ENTRY.sh", name, timeout="30s")
    for id in "ab":
        desk.add("--id", id, "--lock", f"{id}.sh", verify=f"sh {id}.sh")
    desk.add("--id", "c", "--check-only", "--after", "a,b", verify="sh a.sh && sh b.sh")
    workers = [start("one"), start("two")]
    wait_for(lambda: len(repo.branches()) == 2)
    assert {desk.show(id)["attempts"][0]["worker"] for id in "ab"} == {"one", "two"}
    for id in "ab":
        assert (desk.show("c")["state"], desk.show("c")["attempts"]) == ("pending", [])
        repo.git("merge", "--no-edit", desk.show(id)["branch"])
        wait_for(lambda id=id: desk.show(id)["state"] == "done")
    wait_for(lambda: desk.show("c")["state"] == "done")
    for name in ("one", "two"):
        desk.run("stop", name, "--wait", "30s")
    summaries = [json.loads(worker.communicate(timeout=30)[0]) for worker in workers]
    assert [summary["ended"] for summary in summaries] == ["stop", "stop"]
    assert sorted(each["id"] for summary in summaries for each in summary["tries"]) == ["a", "b", "c"]
    steps = [(e["verb"], e["entry"]["id"]) for e in desk.events("entry")]
    assert steps.index(("claim", "c")) > steps.index(("merged", "b"))
    assert desk.events("outage") == desk.events("refused") == []


def test_its_inbox_comes_first_and_an_entry_gets_one_try_a_night(desk):
    desk.hire("true")
    for id in "ab":
        desk.add("--id", id)
    desk.run("assign", "b", "script")
    assert work(desk, "--max-entries", "1") == ("max_entries", [("b", "fruitless")])
    assert work(desk) == ("idle", [("a", "fruitless")])
    desk.run("decide", "retry", "b")
    assert work(desk) == ("idle", [("b", "fruitless")])


def test_a_clock_that_is_set_back_brings_no_second_try(desk):
    desk.hire("true")
    id = desk.add()
    for days, tried in ((0, [(id, "fruitless")]), (1, [(id, "fruitless")]), (-1, [])):
        desk.date += timedelta(days=days)
        assert work(desk) == ("idle", tried)


def test_it_pushes_its_work_and_notices_a_merge_on_the_remote(desk, repo):
    desk.configure(projects=[{"name": "site", "url": str(repo.path), "push": True}])
    desk.hire(FIX)
    desk.add("--id", "a")
    desk.add("--id", "b", "--check-only", "--after", "a")
    assert work(desk) == ("idle", [("a", "verified")])
    repo.git("merge", *repo.branches())
    assert work(desk) == ("idle", [("b", "verified")])


def test_a_verify_worker_takes_only_checks_and_an_accept_worker_only_its_own(desk):
    desk.configure(workers={"ci": {"mode": "verify"}})
    desk.hire(FIX, "laptop", mode="accept")
    desk.add("--id", "a")
    desk.add("--id", "b", "--check-only", verify="sh test.sh || sh -n test.sh")
    assert work(desk, name="laptop") == ("idle", [])
    assert work(desk, name="ci") == ("idle", [("b", "verified")])


def test_idle_checks_are_bounded_and_leave_a_paused_project_alone(desk, tmp_path):
    desk.hire(f"touch {tmp_path}/ran")
    desk.add()
    desk.run("pause", "site")
    assert work(desk, "--max-idle", "3", "--interval", "0.05s") == ("idle", [])
    assert not (tmp_path / "ran").exists()


def test_a_repair_is_left_to_the_night(desk, repo):
    repo.commit({"README.md": "See [it](docs/guide.md).\n", "docs/guide.md": "# Guide\n\nHere.\n"})
    repo.move("docs/guide.md", "docs/manual.md")
    desk.configure(night={"max_new_reviews": 0})
    desk.night()
    desk.hire("true")
    assert (len(desk.json("list", "--ready")), work(desk)) == (1, ("idle", []))


def test_a_childs_verify_goes_to_the_owner(desk):
    desk.hire("nightdesk add --id next --title More --verify 'sh test.sh'")
    desk.add("--id", "a")
    assert work(desk) == ("idle", [("a", "fruitless")])
    assert desk.show("next")["reason"] == "approval"


@pytest.mark.parametrize("fault", ["no-such-program", "gone"])
def test_an_outage_ends_it_with_the_cause(desk, repo, fault):
    desk.configure(workers={"script": {"command": ["no-such-program"]}})
    desk.add("--id", "a")
    desk.add("--id", "b")
    if fault == "gone":
        desk.configure(projects=[{"name": "site", "path": str(repo.path / "gone")}])
    assert fault in desk.run("work", "--as", "script", status=1).stderr.splitlines()[-1]
    assert [(entry["state"], entry["fruitless"]) for entry in desk.entries()] == [("pending", 0)] * 2
    assert (len(desk.events("outage")), desk.show("b")["attempts"]) == (1, [])


def test_an_agent_that_has_spent_the_budget_takes_nothing_more(desk):
    desk.configure(workers={"agent": {"agent": "claude", "command": ["false"]}}, night={"budget_usd": 2})
    desk.add("--id", "a")
    desk.add("--id", "b")
    gate = Gate(Home(desk.home))
    with gate.batch() as batch:
        token = leases.claim(batch, "a", leases.LeaseTerms("agent")).token
    spent = Try(night=str(desk.date), worker="agent", outcome="fruitless", child=True, usage=Usage(charged_usd=2))
    with gate.batch(DESK._replace(token=token)) as batch:
        tries.record(batch, "a", tries.TryResult(spent))
    assert work(desk, name="agent") == ("budget", [])


def test_a_stop_waits_for_the_entry_in_hand_which_no_timeout_takes(desk, start, tmp_path):
    desk.hire(f"until [ -e {tmp_path}/go ]; do sleep 0.05; done; {FIX}", mode="accept")
    for id in "ab":
        desk.run("assign", desk.add("--id", id), "script")
    worker = start("script")
    wait_for(lambda: desk.show("a")["holder"])
    assert "already running" in desk.run("work", "--as", "script", status=3).stderr
    assert "not confirmed" in desk.run("stop", "script", "--wait", "0s", status=1).stderr
    for minutes in (60, 200):
        desk.run("night", **at(desk, minutes))
        assert desk.show("a")["holder"] == "script"
    (tmp_path / "go").touch()
    worker.communicate(timeout=30)
    assert ([entry["state"] for entry in desk.entries()], worker.returncode) == (["review", "pending"], 0)
    assert len(desk.events("stop_confirmed")) == 1


def test_sigterm_ends_the_try_as_interrupted(desk, start, tmp_path):
    desk.hire(f"echo $$ > {tmp_path}/pid; exec sleep 60")
    id, pid = desk.add(), tmp_path / "pid"
    worker = start("script")
    child = int(wait_for(lambda: pid.exists() and pid.read_text()))
    worker.send_signal(signal.SIGTERM)
    assert json.loads(worker.communicate(timeout=30)[0])["ended"] == "signal"
    entry = desk.show(id)
    assert (entry["state"], entry["attempts"][0]["outcome"], is_running(child)) == ("pending", "interrupted", False)


def test_only_the_owner_starts_or_stops_a_worker_that_has_something_to_run(desk):
    desk.configure(workers={"editor": {"mode": "manual"}})
    assert "nothing to run" in desk.run("work", "--as", "editor", status=2).stderr
    assert "did you mean 'editor'" in desk.run("work", "--as", "editr", status=2).stderr
    desk.run("work", status=3, NIGHTDESK_AS="editor")
    desk.run("stop", "editor", status=3, NIGHTDESK_AS="other")


def test_doctor_and_the_note_name_a_process_that_is_out_of_date(desk, monkeypatch):
    with services.listed_as_running(Home(desk.home), "serve"):
        assert "restart" not in desk.night()
        desk.hire("true")
        for told in (desk.run("doctor", "--quick").stdout, desk.next_night(), desk.report()):
            assert "started before the config changed" in told
        monkeypatch.setattr(metadata, "version", lambda _: "99.0")
        assert "99.0 is installed" in desk.next_night()
    assert "restart" not in desk.next_night()


def test_green_that_proves_nothing_is_told_with_its_own_reason(desk, tmp_path):
    outside = tmp_path / "outside"
    desk.hire("true", "script")
    id = desk.add("--weak-verify", verify=f"test -e {outside}")
    desk.run("try", id, status=1)
    outside.touch()
    desk.date += timedelta(days=1)
    (tried,) = desk.json("work", "--as", "script", "--max-idle", "1")["tries"]
    assert tried["outcome"] == "green" and "flaky" in tried["detail"]
