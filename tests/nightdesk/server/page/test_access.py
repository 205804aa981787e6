import signal
import stat

import httpx
import pytest

from nightdesk.delivery import links
from nightdesk.runtime import config
from nightdesk.server.page import guard
from tests.nightdesk.server.page.site import stamped

PATHS = ["/", "/board", "/proposals", "/reports", "/reports/2027-03-01", "/entries/t0001", "/nowhere"]
DROP = {"answer:task/escalated": "drop"}


def test_nothing_is_readable_or_writable_without_a_link(site):
    site.ask("a secret")
    form, token = site.form(), site.link().partition("k=")[2]
    site.client.cookies.clear()
    for path in PATHS:
        for query in ("", "?k=", "?k=é.é", f"?k=f{token}", f"?k={form['token']}"):
            response = site.client.get(path + query)
            assert (response.status_code, "secret" in response.text) == (403, False)
    assert site.client.get("/", headers={"Cookie": f"nightdesk={token}"}).status_code == 403
    assert site.client.post(f"/?k={token}", data=form | stamped(DROP, form)).status_code == 403
    assert site.states() == [("pending", "owner")]


def test_a_link_becomes_a_cookie_and_leaves_the_address(site):
    response = site.client.get(site.link(), follow_redirects=False)
    assert (response.status_code, response.headers["location"]) == (303, "/")
    cookie = response.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
    assert stat.S_IMODE((site.home.root / "page.key").stat().st_mode) == 0o600


def test_link_and_session_expire(site, monkeypatch):
    link = site.link()
    monkeypatch.setenv("NIGHTDESK_NOW", "2027-03-04T04:00")
    assert site.client.get(link).status_code == 200
    monkeypatch.setenv("NIGHTDESK_NOW", "2027-03-04T06:00")
    assert [site.client.get(url).status_code for url in (link, "/")] == [403, 403]


def test_rotation_voids_links_and_sessions_of_a_running_server(site):
    old = site.link()
    new = site.desk.run("serve", "--rotate-key").stdout.strip()
    assert [site.client.get(url).status_code for url in ("/", old, new)] == [403, 403, 200]


def test_a_damaged_key_opens_nothing(site):
    (site.home.root / "page.key").write_text("")
    assert site.client.get("/").status_code == 503
    assert "--rotate-key" in site.desk.run("serve", "--link", status=1).stderr


def test_a_worker_gets_no_link(desk):
    assert not desk.run("serve", "--link", status=3, NIGHTDESK_AS="agent").stdout


def test_get_changes_nothing_and_every_answer_has_the_headers(site):
    site.ask("one")
    form, before = site.form(), site.written()
    for path in PATHS:
        headers = site.client.get(path, params=form | stamped(DROP, form)).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "no-referrer")
    assert site.written() == before


def test_a_post_needs_the_forms_token_and_the_pages_own_origin(site):
    site.ask("one")
    form = site.form()
    form |= stamped(DROP, form)
    for token in ("", "wrong", site.link().partition("k=")[2]):
        assert site.client.post("/", data=form | {"token": token}).status_code == 403
    assert site.client.post("/", data=form, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert site.client.post("/", content=b"note=%ff").status_code == 400
    assert site.states() == [("pending", "owner")]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_has_a_limit(site, chunked):
    body = b"x" * (guard.MAX_BODY + 1)
    assert site.client.post("/", content=iter([body]) if chunked else body).status_code == 413


def test_no_path_leaves_the_reports_or_the_queue(site):
    site.home.reports.mkdir()
    (site.home.reports / "2027-01-01.html").symlink_to(site.home.config)
    for path in ("/reports/2027-01-01", "/reports/..%2fconfig.yaml", "/entries/..%2fpage.key", "/entries/%00"):
        assert site.client.get(path).status_code == 404
    link = site.link().replace("/?", "//elsewhere.invalid/?")
    assert site.client.get(link, follow_redirects=False).headers["location"] == "/elsewhere.invalid/"


@pytest.mark.parametrize("forwarded", ["/desk", ""])
def test_behind_a_tls_proxy_that_keeps_or_strips_the_prefix(site, forwarded):
    site.publish("https://home.invalid/desk/")
    link = links.note_links(site.home, config.load(site.home), "2027-03-01").report
    assert link.startswith("https://home.invalid/desk/reports/2027-03-01?k=")
    opened = site.client.get(link.replace("https://home.invalid/desk", forwarded), follow_redirects=False)
    cookie = opened.headers["set-cookie"]
    assert opened.headers["location"] == "/desk/reports/2027-03-01"
    assert "Secure" in cookie and "Path=/desk;" in cookie
    page = site.client.get(f"{forwarded}/", headers={"Cookie": cookie.partition(";")[0]}).text
    assert 'href="/desk/board"' in page


def test_serve_prints_a_link_that_works_and_logs_no_token(desk):
    with desk.start("serve", "--port", 0) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            assert "Nothing waits" in httpx.get(link, follow_redirects=True, trust_env=False).text
            assert "cannot listen" in desk.run("serve", "--port", httpx.URL(link).port, status=1).stderr
        finally:
            process.send_signal(signal.SIGINT)
        logged = "".join(process.communicate())
    assert link.partition("k=")[2] not in logged and "Traceback" not in logged
