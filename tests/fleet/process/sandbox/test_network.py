"""A sandbox has its own loopback, and reaches only the services of this machine that the config names."""

import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import IPv4Network

import pytest

from fleet.config.settings import Settings
from fleet.process import network, runner
from fleet.process.log import Log
from fleet.process.network import Machine, Service
from fleet.process.sandbox import Sandbox
from fleet.secrets.mask import Mask
from tests.fleet.process.sandbox.helpers import put, works
from tests.tools import need

DIAL = """import socket, sys
for target in sys.argv[1:]:
    host, _, port = target.rpartition(":")
    try:
        print(socket.create_connection((host, int(port)), 5).recv(99).decode())
    except OSError:
        print("closed")
"""
MACHINE = Machine(["127.0.0.1"], ["198.51.100.7"], [IPv4Network("198.51.100.7/32"), IPv4Network("203.0.113.0/24")])


@pytest.fixture
def mock():
    """Starts a service on loopback that says its name to each client, and returns its port."""
    listeners = []

    def serve(listener, name):
        with suppress(OSError):
            while True:
                with listener.accept()[0] as client:
                    client.sendall(name.encode())

    def start(name):
        listeners.append(socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=serve, args=[listeners[-1], name], daemon=True).start()
        return listeners[-1].getsockname()[1]

    yield start
    for listener in listeners:
        listener.shutdown(socket.SHUT_RDWR)
        listener.close()


@pytest.fixture
def run(boxed, tmp_path):
    """Runs Python code in the sandbox, and returns the words that it printed."""
    sandbox = Sandbox(Settings(projects=[]), boxed.home)

    def run(code, *arguments, name="job", **job_fields):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        command = [sys.executable, "-IS", "-c", code, *map(str, arguments)]
        job = runner.Job(command, folder, runner.environment([]), 30, **{"writes": [folder]} | job_fields)
        ended = sandbox.run(job, folder.with_suffix(".scratch"), Log(tmp_path / "log", Mask([])), lambda: False)
        assert ended.ok, ended.tail
        return ended.tail.split()

    return run


def test_a_service_is_closed_at_the_loopback_the_gateway_and_the_name_server(run, mock):
    port = mock("database")
    hosts = ["127.0.0.1", "localhost", "0.0.0.0", "192.88.99.2", "192.88.99.3"]
    assert run(DIAL, *(f"{host}:{port}" for host in hosts)) == ["closed"] * len(hosts)


def test_the_machines_own_addresses_lead_to_the_sandbox_itself(run, monkeypatch):
    monkeypatch.setattr(network, "read_machine", lambda: MACHINE)
    bind = "import socket, sys\nfor address in sys.argv[1:]: print(socket.socket().bind((address, 0)) or 'own')"
    assert run(bind, "198.51.100.7", "203.0.113.9") == ["own", "own"]
    with pytest.raises(AssertionError, match="Cannot assign"):
        run(bind, "198.51.100.8")


def test_the_way_out_is_the_default_route_and_the_first_name_server(run):
    code = "print(open('/proc/net/route').readlines()[1].split()[:2], open('/etc/resolv.conf').readline())"
    assert " ".join(run(code)) == "['tap0', '00000000'] nameserver 192.88.99.3"


def test_two_sandboxes_use_one_port_that_the_machine_uses_too(run, mock, tmp_path):
    port = mock("database")
    (tmp_path / "both").mkdir()
    code = f"""import os, socket, sys, time
server = socket.create_server(("127.0.0.1", {port}))
open("{tmp_path}/both/" + sys.argv[1], "w")
while len(os.listdir("{tmp_path}/both")) < 2: time.sleep(0.01)
print("listening")"""
    with ThreadPoolExecutor(2) as threads:
        said = threads.map(lambda name: run(code, name, name=name, writes=[tmp_path]), "ab")
        assert list(said) == [["listening"]] * 2


def test_what_a_program_sends_as_it_exits_still_arrives(run):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as threads:
        port = listener.getsockname()[1]

        def receive():
            with listener.accept()[0] as client, client.makefile("rb") as stream:
                return len(stream.read())

        received = threads.submit(receive)
        run(f"import socket; socket.create_connection(('127.0.0.1', {port})).sendall(bytes(3 << 20))", ports=[port])
        assert received.result() == 3 << 20


def test_each_program_reaches_what_the_config_names_for_it(boxed, task, repo, mock, tmp_path, monkeypatch):
    ports = {name: mock(name) for name in ("project", "url", "worker", "unnamed")}
    monkeypatch.setenv("DATABASE_URL", f"postgres://app@localhost:{ports['url']}/app")
    monkeypatch.setenv("OTHER_URL", f"http://localhost:{ports['unnamed']}")
    dial = put(tmp_path / "dial.py", DIAL)
    command = f"echo $({sys.executable} -IS {dial} {' '.join(f'localhost:{port}' for port in ports.values())})"
    boxed.enrol(repo, check=command, ports=[ports["project"]], env=["DATABASE_URL"], reads=[str(dial)])
    said = works(boxed, f"{command} http://localhost:{ports['unnamed']} | cut -d' ' -f1-4", ports=[ports["worker"]])
    assert set(said) == {"project url closed closed", "project url worker closed"}


def test_a_command_lens_reaches_the_projects_ports_and_its_own_urls(boxed, repo, mock, monkeypatch):
    ports = {name: mock(name) for name in ("project", "url", "unnamed")}
    monkeypatch.setenv("RULES_URL", f"http://localhost:{ports['url']}")
    monkeypatch.setenv("OTHER_URL", f"http://localhost:{ports['unnamed']}")
    repo.commit({"dial.py": DIAL})
    dial = f"{sys.executable} -IS dial.py {' '.join(f'localhost:{port}' for port in ports.values())}"
    boxed.enrol(repo, ports=[ports["project"]])
    boxed.configure(lenses={"lint": {"command": ["sh", "-c", f"echo $({dial}) >&2; exit 9"], "env": ["RULES_URL"]}})
    assert "project url closed" in boxed.run("scan", repo.path, "--class", "lint").stdout


def test_the_owners_proxy_and_certificates_need_no_config(boxed, task, repo, user, mock, monkeypatch):
    secure, plain = mock("secure"), mock("plain")
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:Zq7x9Kp2Lm4w@127.0.0.1:{secure}")
    monkeypatch.setenv("http_proxy", f"localhost:{plain}")
    monkeypatch.setenv("NO_PROXY", ".corp.invalid")
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(put(user / "certs/corp.pem", "certificate\n")))
    repo.commit({"dial.py": DIAL})
    dial = f"{sys.executable} -IS dial.py localhost:{secure} localhost:{plain}"
    command = f'echo $({dial}) $(cat "$NODE_EXTRA_CA_CERTS") $no_proxy $HTTPS_PROXY'
    boxed.enrol(repo, setup=command)
    expected = f"secure plain certificate .corp.invalid,localhost,127.0.0.1,::1 http://me:***@127.0.0.1:{secure}"
    assert set(works(boxed, command)) == {expected}


def test_without_slirp4netns_only_the_internet_is_missing_and_the_note_says_so(bare, task, repo, mock, tmp_path):
    (tmp_path / "few/bwrap").symlink_to(need("bwrap").resolve())
    named, unnamed = mock("named"), mock("unnamed")
    dial = put(tmp_path / "dial.py", DIAL)
    script = f"{sys.executable} -IS {dial} localhost:{named} localhost:{unnamed}"
    assert works(bare, script, ports=[named], reads=[str(dial)]) == ["named", "closed"]
    [outage] = bare.events("outage")
    assert outage["reason"].startswith("the sandbox has no internet (slirp4netns is not on PATH)")


@pytest.mark.parametrize(
    ("text", "services"),
    [
        ("postgresql+psycopg://app:p@ss@198.51.100.7/app", [("198.51.100.7", 5432)]),
        ("jdbc:mysql://203.0.113.2:3307/app?x=1", [("203.0.113.2", 3307)]),
        ("mongodb://203.0.113.2:1,203.0.113.3/app", [("203.0.113.2", 1), ("203.0.113.3", 27017)]),
        ('--url="HTTP://203.0.113.2" redis://203.0.113.2', [("203.0.113.2", 80), ("203.0.113.2", 6379)]),
        ("https://198.51.100.8/elsewhere", []),
        ("203.0.113.2:80 unknown://203.0.113.2 http://203.0.113.2:99999 http://[ http://", []),
    ],
)
def test_a_url_names_its_own_address_and_port(text, services):
    assert network.named_services(MACHINE, [], [text]) == [Service(*each) for each in services]


def test_a_loopback_url_counts_only_while_something_listens_there(mock):
    port = mock("database")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        unused = free.getsockname()[1]
    texts = [f"http://app.localhost:{port}", f"http://127.0.0.1:{unused}"]
    assert network.named_services(MACHINE, [], texts) == [Service("127.0.0.1", port)]
