"""Where the desk meets proxies, certificates, monitors, tokens and the agents' own programs."""

import json
import os
import re
import shlex
import socket
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import certifi
import pytest

from drain.child.agents import codex
from fleet import tls
from fleet.config.settings import ForgeSettings, Project, Settings
from fleet.forges import connect
from fleet.git.command import GitError
from fleet.home import Home
from lenses import parallel
from nightdesk.delivery import heartbeat
from nightdesk.delivery.channel_hosts import server_url
from nightdesk.doctor import workers
from nightdesk.night import network
from nightdesk.runtime import config
from tests.fleet.forges.servers import TOKEN, Server, serving
from tests.tools import need


@pytest.mark.parametrize(
    ("body", "failure"),
    [(b"OK", None), (b"{}", None), (b"OK (not found)", "knows no check"), (b"OK (rate limited)", "too many")],
)
def test_a_ping_that_the_monitor_ignored_has_failed(body, failure):
    with serving(Server()) as server:
        server.script = [(200, body)]
        why = heartbeat.ping(f"http://{server.host}/id", "")
    assert failure in why if failure else why is None


def test_a_ping_goes_through_a_socks_proxy(monkeypatch):
    def serve():
        with proxy.accept()[0] as client:
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6), b"HTTP/1.0 200 OK\r\n\r\nOK"):
                heard.append(client.recv(4096))
                client.sendall(reply)

    heard = []
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(10)
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("ALL_PROXY", f"socks5://{address}")
        thread = threading.Thread(target=serve)
        thread.start()
        assert heartbeat.ping(f"http://{address}/id", "/start") is None
        thread.join()
    assert heard[2].startswith(b"GET /id/start ")


def test_the_systems_certificates_are_trusted(tmp_path, monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    system = ssl.create_default_context().get_ca_certs(binary_form=True)
    if len(system) < 2:
        pytest.skip("this system has no file of certificates")
    (tmp_path / "one.pem").write_text(ssl.DER_cert_to_PEM_cert(system[0]))
    monkeypatch.setattr(certifi, "where", lambda: str(tmp_path / "one.pem"))
    assert set(tls.ssl_context.__wrapped__().get_ca_certs(binary_form=True)) >= set(system)


@pytest.mark.parametrize(
    ("channel", "start"),
    [
        ("ntfys://ntfy.example.invalid/topic", "https://ntfy.example.invalid"),
        ("ntfy://made-up-topic", "https://ntfy.sh"),
        ("json://127.0.0.1:81/x", "http://127.0.0.1:81"),
        ("tgram://123456789:madeuptoken/1", "https://api.telegram.org"),
    ],
)
def test_a_channels_server_is_known_and_is_never_its_token(channel, start):
    assert server_url(channel).startswith(start)


@pytest.mark.parametrize("named_by", ["notify", "clone"])
def test_a_waking_laptop_waits_for_its_channel_or_its_remote(repo, monkeypatch, named_by):
    monkeypatch.setattr(network, "TIMEOUT_S", 0.1)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{server.getsockname()[1]}"
        repo.git("remote", "add", "origin", f"http://{address}/me/site")
        keys = {"notify": [f"ntfy://{address}/topic"]} if named_by == "notify" else {"push": True}
        settings = Settings(projects=[Project(path=str(repo.path))], **keys)
        assert not network.wait(settings, lambda: None)
        server.listen()
        assert network.wait(settings, lambda: None)


@pytest.mark.parametrize(
    ("scopes", "is_short"), [("gist, read:org, repo", True), ("repo, workflow", False), (None, False)]
)
def test_a_github_token_without_the_workflow_scope_is_noticed(scopes, is_short):
    with serving(Server()) as server:
        server.script = [(200, {}, {"X-OAuth-Scopes": scopes} if scopes else {})]
        section = ForgeSettings(kind="github", token_command=f"echo {TOKEN}")
        forge = connect(f"http://{server.host}/me/site", {server.host: section})
        assert bool(forge.missing_scope()) == is_short


@pytest.mark.parametrize(
    "reason",
    [
        "git@forge.invalid: Permission denied (publickey).",
        "Host key verification failed.",
        "ERROR: Repository not found.",
    ],
)
def test_sshs_own_reason_is_the_cause_of_a_failed_fetch(reason):
    stderr = f"Warning: a banner\r\n{reason}\r\nfatal: Could not read from remote repository.\n\nPlease make sure\n"
    assert GitError("fetch", 128, stderr).cause == reason


def test_a_workflow_that_the_remote_refuses_holds_back_no_other_repair(desk, repo, tmp_path):
    workflow = "on: push\njobs:\n  test:\n    steps:\n      - uses: actions/checkout@v4\n      - run: sh ci/old.sh\n"
    repo.commit({".github/workflows/ci.yml": workflow, "ci/old.sh": "echo tested\n", "NOTES.md": "[It](ci/old.sh)\n"})
    repo.git("mv", "ci/old.sh", "ci/new.sh")
    repo.git("commit", "-m", "Rename")
    far = tmp_path / "far"
    repo.git("clone", "--bare", ".", str(far))
    repo.git("remote", "add", "origin", str(far))
    hook = far / "hooks/update"
    hook.write_text('#!/bin/sh\nexec git diff --quiet main "$3" -- .github\n')
    hook.chmod(0o755)
    desk.configure(push=True)
    desk.run("night")
    tried = [event["attempt"]["branch"] for event in desk.events("entry") if event["verb"] == "try"]
    assert len(set(tried)) == 2
    assert repo.git("ls-remote", "origin").count("nightdesk/") == 1


def test_nothing_is_forked_on_macos(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert set(parallel.parallel_map(_process_id, [1, 2], lambda _: 1)) == {os.getpid()}


def _process_id(_):
    return os.getpid()


def test_doctor_asks_codex_whether_it_knows_the_features_that_are_turned_off(desk, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    desk.configure(workers={"w": {"agent": "codex", "command": [str(need("codex"))], "env": ["OPENAI_API_KEY"]}})
    home = Home(desk.home)
    assert [result.status for result in workers.check(home, config.load(home))] == ["ok"]
    monkeypatch.setattr(codex, "PROBE", (*codex.PROBE, "--disable", "of_a_later_version"))
    [result] = workers.check(home, config.load(home))
    assert result.status == "fail"
    assert "of_a_later_version" in str(result)


def test_the_manuals_lines_connect_an_agent_in_every_folder_and_to_this_home(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/workers.md").read_text()
    env = {"HOME": str(tmp_path), "PATH": f"{Path(need('node')).parent}:/usr/bin:/bin", "NIGHTDESK_HOME": "/desk"}
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    for program, rest in re.findall(r"^(claude|codex)( mcp add .*)", manual, re.MULTILINE):
        command = shlex.quote(str(need(program))) + rest
        subprocess.run(["sh", "-c", command], env=env, cwd=tmp_path, check=True, capture_output=True)
    assert "nightdesk" in json.loads((tmp_path / ".claude.json").read_text())["mcpServers"]
    assert 'NIGHTDESK_HOME = "/desk"' in (tmp_path / ".codex/config.toml").read_text()
