import json
import socket
import threading
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from fleet.errors import BadInput
from nightdesk.server.remote import client, routes
from tests.desk import wait_for

HTTP = httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


def test_a_token_is_kept_nowhere_and_is_void_at_once(desk, task, far):
    far("claim")
    assert not [path for path in desk.home.rglob("*") if path.is_file() and far.token.encode() in path.read_bytes()]
    assert [grant["worker"] for grant in desk.json("token", "list")] == ["far"]
    second = desk.run("token", "issue", "far").stdout.strip()
    assert "no such token" in far("list", status=3).stderr
    far("list", NIGHTDESK_TOKEN=second)
    desk.run("token", "revoke", "far")
    far("list", NIGHTDESK_TOKEN=second, status=3)
    assert "has no token" in desk.run("token", "revoke", "far", status=2).stderr


def test_tokens_are_the_owners_business(desk):
    assert "only the owner" in desk.run("token", "issue", "me", NIGHTDESK_AS="me", status=3).stderr
    desk.run("token", "issue", "owner", status=2)
    assert desk.json("token", "list") == []


def test_the_token_alone_says_who_calls(desk, task, far):
    assert "cannot act as near" in far("claim", "--as", "near", status=3).stderr
    lease = desk.json("claim", "--as", "near")["token"]
    far("release", task, "--token", lease, status=3)
    assert desk.show(task)["holder"] == "near"


def test_the_page_and_the_gate_open_to_their_own_keys_only(desk, far, url):
    query = urlsplit(desk.run("serve", "--link").stdout.strip()).query
    [(parameter, link)] = parse_qsl(query)
    cookie = {"Cookie": HTTP.get(f"{url}/?{query}").headers["Set-Cookie"].partition(";")[0]}
    assert HTTP.get(f"{url}/board", headers=cookie).status_code == 200
    assert HTTP.get(f"{url}/board?{parameter}={far.token}", headers=far.headers).status_code == 403
    for path in ("/mcp", "/v1/list", "/desk/v1/list"):
        response = HTTP.post(f"{url}{path}?{query}", headers=cookie | {"Authorization": f"Bearer {link}"})
        assert response.status_code == 401
    far("list", NIGHTDESK_REMOTE=f"{url}/desk/mcp")


def test_bad_requests_are_named_and_change_nothing(desk, task, far, url):
    before = desk.events()
    for path, body, status, said in [
        ("v1/decide", b"{}", 400, "no verb 'decide'"),
        ("v1/claim", b"{", 400, "truncated"),
        ("v1/claim", b'{"name": "near"}', 400, "unknown field `name`"),
        ("v1/finish", b'{"id": "t0001", "token": "x", "bundle": "./a.bundle"}', 400, "base64"),
        ("v1/claim", b" " * (routes.MAX_BODY + 1), 413, "limit"),
        ("mcp", b" " * (routes.MAX_BODY + 1), 413, "large"),
    ]:
        response = HTTP.post(f"{url}/{path}", content=body, headers=far.headers)
        assert (response.status_code, said in response.text) == (status, True), response.text
    assert desk.events() == before


def test_a_waiting_worker_holds_nobody_up(desk, task, far, url):
    desk.run("attend", "site", "--as", "near")
    id = far("ask", "--project", "site", "--title", "help", "--verify", "sh test.sh").stdout.strip()
    remote, answers = client.RemoteWorkerApi(client.parse_desk_url(url, plain=False), far.token), []
    threading.Thread(target=lambda: answers.append(remote.wait_for_answer(id, 3600)), daemon=True).start()
    for _ in range(3):
        far("list")
    assert not answers
    desk.run("reply", id, "on it", "--as", "near")
    assert wait_for(lambda: answers)[0]["message"]["reply"] == "on it"


def test_plain_http_is_for_loopback_unless_asked_for():
    with pytest.raises(BadInput, match="NIGHTDESK_PLAIN_HTTP"):
        client.parse_desk_url("http://desk.invalid", plain=False)
    assert client.parse_desk_url("http://desk.invalid/a/", plain=True) == "http://desk.invalid/a/"
    assert client.parse_desk_url("http://[::1]:80/mcp", plain=False) == "http://[::1]/"


def test_a_desk_that_cannot_be_used_is_explained(far, url):
    assert "NIGHTDESK_TOKEN" in far("list", NIGHTDESK_TOKEN="", status=2).stderr
    assert "secret" not in far("list", NIGHTDESK_REMOTE=f"{url}/?t=secret", status=2).stderr
    assert "not as a desk does" in far("list", NIGHTDESK_REMOTE=f"{url}/other", status=1).stderr
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "cannot reach" in far("list", "--remote", f"http://127.0.0.1:{deaf.getsockname()[1]}", status=1).stderr


def test_the_tokens_file_is_private_and_keeps_its_form(desk):
    desk.run("token", "issue", "far")
    path = desk.home / "tokens.json"
    stored = json.loads(path.read_text())
    assert (list(stored), stored["format"]) == (["format", "workers"], 1)
    assert list(stored["workers"]["far"]) == ["sha256", "issued"]
    assert path.stat().st_mode & 0o777 == 0o600
