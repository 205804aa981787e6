import errno
import fcntl
import json

import pytest

from fleet.home import Home
from gate.model.events import NightClosed, NightOpened, Outage, Standing
from gate.storage.batch import Gate
from gate.storage.store import Store
from nightdesk.doctor import delivery as doctor
from nightdesk.runtime import config

PAGE = {"url": "https://desk.example.invalid"}


def at(desk, time):
    return {"NIGHTDESK_NOW": f"{desk.date}T{time}"}


def tell(desk, monkeypatch, *events):
    monkeypatch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
    Gate(Home(desk.home)).record_events(*events)


def test_the_note_goes_to_every_channel_with_links_that_stay_out_of_the_trace(desk, phone, inbox):
    desk.configure(notify=["${PHONE}", inbox.url], page=PAGE)
    printed = desk.run("night", PHONE=phone.url).stdout
    (got,) = phone.messages()
    assert got["title"] == inbox[0]["Subject"] == "nightdesk, Mon 1 Mar"
    assert got["message"].splitlines()[0].split("https")[0] in printed
    assert got["click"].startswith(f"{PAGE['url']}/reports/{desk.date}?")
    assert [event["channel"] for event in desk.events("delivery")] == ["PHONE", "mail"]
    assert PAGE["url"] not in str(desk.events()) and phone.name not in str(desk.events())
    assert "<html" in (desk.home / "reports" / f"{desk.date}.html").read_text()


def test_brief_gives_links_to_the_owner_and_not_to_a_worker(desk, monkeypatch):
    desk.configure(page=PAGE)
    tell(desk, monkeypatch, Outage(reason="the forge is down"))
    assert PAGE["url"] in desk.night()
    assert PAGE["url"] in desk.run("brief").stdout
    assert PAGE["url"] not in desk.run("brief", NIGHTDESK_AS="agent").stdout


def test_a_rerun_sends_only_real_news(desk, phone, tmp_path):
    desk.configure(notify=[phone.url], page=PAGE, projects=[{"path": str(tmp_path / "gone")}])
    desk.night()
    desk.run("night", **at(desk, "05:15"))
    assert len(phone.messages()) == 1
    desk.configure(projects=[{"path": str(tmp_path / "lost")}])
    desk.night()
    assert ["lost" in got["message"] for got in phone.messages()] == [False, True]


def test_a_rerun_after_real_work_sends_nothing(desk, phone, repo):
    repo.commit({"README.md": "[guide](docs/gone.md)\n"})
    desk.enrol(repo)
    desk.configure(notify=[phone.url])
    desk.night()
    desk.night()
    assert len(phone.messages()) == 1


def test_the_timers_night_is_heard_after_one_by_hand_but_not_when_it_fires_again_late(desk, web):
    desk.configure(notify=[f"json://{web.address}"])
    desk.run("night", **at(desk, "00:30"))
    desk.run("night", "--scheduled")
    assert "already run" in desk.run("night", "--scheduled", **at(desk, "12:00")).stderr
    assert len(web.paths) == 2


def test_a_rerun_sends_another_entry_that_is_told_in_the_same_words(desk, web, repo):
    repo.commit()
    desk.enrol(repo)
    desk.configure(notify=[f"json://{web.address}"])
    notes = []
    for _ in range(2):
        desk.run("escalate", id := desk.add(), "which API?")
        notes.append(desk.night().replace(id, "ID"))
        desk.run("decide", "drop", id)
    assert notes[0] == notes[1] and len(web.paths) == 2


def test_a_stumble_is_retried(desk, web):
    web.statuses = [503]
    desk.configure(notify=[f"json://{web.address}/hook"])
    desk.night()
    assert len(web.paths) == 2
    assert [event["error"] for event in desk.events("delivery")] == [None]


@pytest.mark.parametrize("again", ["night", "deliver"])
def test_a_failed_channel_stops_no_other_and_alone_gets_the_note_later(desk, web, phone, again):
    web.statuses = [503] * 3
    desk.configure(notify=[f"json://{web.address}/s3cret", phone.url])
    said = desk.run("night", status=1).output
    assert "not delivered to json: the server answered 503" in said
    assert "s3cret" not in said + str(desk.events())
    desk.run(again)
    assert (len(web.paths), len(phone.messages())) == (4, 1)
    assert desk.run("deliver").stdout == "Nothing to send.\n"


def test_the_next_note_tells_of_a_failure_and_the_old_one_is_not_sent(desk, web):
    web.statuses = [401] * 3
    desk.configure(notify=[f"json://{web.address}"])
    desk.night(status=1)
    desk.next_night()
    desk.run("deliver")
    assert len(web.paths) == 4
    assert "401" in json.loads(web.bodies[-1])["message"]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("json://127.0.0.1/${UNSET_TOKEN}", "the environment variable UNSET_TOKEN is not set"),
        ("nosuch://s3cret", "not a URL that Apprise can use"),
        ("s3cret", "not a URL that Apprise can use"),
    ],
)
def test_a_channel_that_cannot_work_is_named_by_the_test_and_the_doctor(desk, phone, url, cause):
    desk.configure(notify=[url, phone.url])
    said = desk.run("deliver", "--test", status=1).output
    assert cause in said and "Sent to ntfy." in said and "s3cret" not in said
    assert "test" in phone.messages()[0]["message"]
    bad, good = doctor.check(Home(desk.home), config.load(Home(desk.home)))
    assert (bad.status, good.status) == ("fail", "ok") and cause in bad.message


def test_a_held_note_waits_for_deliver_and_a_late_one_does_not(desk, phone):
    desk.configure(notify=[phone.url], notify_at="07:00")
    desk.night()
    desk.run("deliver", "--failed")
    assert phone.messages() == []
    desk.run("deliver", **at(desk, "07:00"))
    assert len(phone.messages()) == 1
    desk.run("night", NIGHTDESK_NOW="2027-03-02T07:10")
    assert len(phone.messages()) == 2


def test_deliver_leaves_a_running_night_alone_and_tells_of_a_dead_one(desk, phone, monkeypatch):
    desk.configure(notify=[phone.url])
    tell(desk, monkeypatch, NightOpened(night=str(desk.date)))
    with (desk.home / ".night.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        desk.run("deliver")
        desk.run("night", status=3)
        desk.run("deliver", "--failed")
    assert phone.messages() == []
    desk.run("deliver")
    assert "cut short" in phone.messages()[0]["message"]


def test_nothing_is_sent_on_a_holiday(desk, phone, monkeypatch):
    desk.configure(notify=[phone.url])
    night = str(desk.date)
    tell(desk, monkeypatch, NightOpened(night=night, holiday=True), NightClosed(night=night, standing=Standing()))
    desk.run("deliver")
    desk.run("deliver", "--failed")
    assert phone.messages() == []


def test_the_heartbeat_is_pinged_at_start_and_success(desk, web):
    desk.configure(heartbeat=f"http://{web.address}/${{CHECK}}?create=1")
    desk.run("night", CHECK="uuid")
    assert web.paths == ["/uuid/start?create=1", "/uuid?create=1"]


def test_a_dead_heartbeat_stops_nothing_and_is_told(desk, web):
    web.statuses = [502, 502]
    desk.configure(heartbeat=f"http://{web.address}/s3cret")
    assert "heartbeat was not pinged: the server answered 502" in desk.night()
    assert "s3cret" not in str(desk.events())


@pytest.mark.parametrize("fault", ["projects: [\n", "projcts: []\n", "projects: []\nsandbox: \udcff\n"])
def test_a_config_that_never_worked_still_gives_a_note_and_a_failure_ping(desk, phone, web, fault):
    text = f"{fault}notify:\n# mine\n- {phone.url}\nheartbeat: http://{web.address}/x\n"
    (desk.home / "config.yaml").write_text(text, errors="surrogateescape")
    desk.night(status=2)
    desk.night(status=2)
    (got,) = phone.messages()
    assert "config.yaml" in got["message"]
    assert web.paths[:2] == ["/x/start", "/x/fail"]


@pytest.mark.parametrize("broken", ["notify: [{url}\n", "notify: {url}\n", "notify:\n- {url}: x\n", "{url}: x\n", ""])
def test_channels_are_remembered_when_their_own_lines_break(desk, phone, broken):
    desk.configure(notify=[phone.url])
    desk.night()
    (desk.home / "config.yaml").write_text(broken.format(url=phone.url))
    said = desk.next_night(status=2)
    assert "config.yaml" in phone.messages()[1]["message"]
    assert phone.name[:8] not in said + str(desk.events())


def test_a_full_disk_still_gives_a_note_and_a_failure_ping(desk, phone, web, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    desk.configure(notify=[phone.url], heartbeat=f"http://{web.address}/x", notify_at="07:00")
    monkeypatch.setattr(Store, "commit", full)
    desk.night(status=1)
    assert "No space left on device" in phone.messages()[0]["message"]
    assert web.paths == ["/x/start", "/x/fail"]


def test_the_timers_failure_note_goes_once_and_only_if_the_nights_has_not(desk, phone, web):
    desk.configure(notify=[phone.url], heartbeat=f"http://{web.address}/x")
    desk.run("deliver", "--failed")
    desk.run("deliver", "--failed")
    assert web.paths[0] == "/x/fail"
    desk.next_night()
    desk.run("deliver", "--failed")
    assert ["failed" in got["title"] for got in phone.messages()] == [True, False]


def test_a_rerun_that_was_killed_is_told_though_the_first_runs_note_has_gone(desk, phone, monkeypatch):
    desk.configure(notify=[phone.url])
    desk.night()
    tell(desk, monkeypatch, NightOpened(night=str(desk.date)))
    desk.run("deliver", "--failed")
    desk.run("deliver", "--failed")
    assert ["failed" in got["title"] for got in phone.messages()] == [False, True]


def test_a_heartbeat_that_fails_a_scheduled_night_is_told_by_the_next(desk, web):
    web.statuses = [502, 502]
    desk.configure(heartbeat=f"http://{web.address}/x")
    assert "heartbeat" not in desk.run("night", "--scheduled").stdout
    assert "heartbeat" in desk.next_night()
