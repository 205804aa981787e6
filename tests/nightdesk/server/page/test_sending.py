"""What holds for every form: it acts once, a slow one is waited for, and an expired one is handed back."""

import threading
from concurrent.futures import ThreadPoolExecutor

from nightdesk.api.worker import WorkerApi
from nightdesk.server import app

IDEA = {"text": "Dark mode", "project": "site"}


def test_a_form_acts_once_at_the_same_time_later_and_after_a_restart(site):
    form = site.form("/proposals")
    with ThreadPoolExecutor() as pool:
        pages = list(pool.map(lambda _: site.send(IDEA, "/proposals", form), range(3)))
    site.publish(site.address)
    pages.append(site.send(IDEA, "/proposals", form))
    assert all("Jotted down." in page and "Dark mode" in page for page in pages)
    assert len(site.states()) == 1
    site.send(IDEA | {"text": "Light mode"}, "/proposals", form)
    assert len(site.states()) == 2


def test_a_slow_form_is_waited_for_and_its_result_is_not_lost(site, monkeypatch):
    go_on, add = threading.Event(), WorkerApi.add
    monkeypatch.setattr(WorkerApi, "add", lambda *args, **options: go_on.wait(30) and add(*args, **options))
    with monkeypatch.context() as patch:
        patch.setattr(app, "_PATIENCE_SECONDS", 0.01)
        waiting = site.client.post("/proposals", data=site.form("/proposals") | IDEA)
        elsewhere = site.client.get("/board").text
        go_on.set()
    assert "Still working" in waiting.text and 'http-equiv="refresh"' in waiting.text
    assert "still being carried out" in elsewhere
    assert "Jotted down" in site.client.get(waiting.url).text
    assert "you sent earlier" not in site.client.get("/board").text


def test_a_form_of_an_expired_link_is_shown_and_then_filled_in_again(site, monkeypatch):
    form = site.form("/proposals") | IDEA
    monkeypatch.setenv("NIGHTDESK_NOW", "2027-03-05T06:00")
    refused = site.client.post("/proposals", data=form)
    assert refused.status_code == 403
    assert all(part in refused.text for part in ("has expired", "Nothing was saved", ">Dark mode</p>"))
    site.client.get(site.desk.run("serve", "--link", NIGHTDESK_NOW="2027-03-05T06:00").stdout.strip())
    page = site.send({}, "/proposals", form)
    assert "nothing was saved" in page and "Dark mode</textarea>" in page
    assert site.states() == []


def test_a_link_keeps_its_page_and_query(site):
    link = site.link().replace("/?", "/board?q=a+%26+b&")
    assert site.client.get(link, follow_redirects=False).headers["location"] == "/board?q=a+%26+b"


def test_another_sites_form_is_not_shown_as_the_owners(site):
    site.client.cookies.clear()
    refused = site.client.post("/proposals", data={"token": "made-up", "text": "Call this number"})
    assert refused.status_code == 403 and "Call this number" not in refused.text
