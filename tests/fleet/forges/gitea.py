"""A real Gitea on loopback."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.desk import wait_for

USER, PASSWORD = "owner", "made-up-password"

_CONFIG = """\
RUN_MODE = prod
RUN_USER = {user}
WORK_PATH = {root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
PATH = {root}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[queue]
TYPE = channel
BATCH_LENGTH = 1
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    """`host` is what the config's `forges` calls it, and `token` is that of its one user, `owner`."""

    def __init__(self, port, token):
        self.host = f"127.0.0.1:{port}"
        self.url = f"http://{self.host}"
        self.token = token
        self._numbers = itertools.count(1)

    def api(self, method, path, **body):
        """The answer's JSON. `path` follows /api/v1."""
        answer = self.send(method, path, **body)
        assert answer.is_success, f"{answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def send(self, method, path, **body):
        url, headers = f"{self.url}/api/v1{path}", {"Authorization": f"token {self.token}"}
        return httpx.request(method, url, json=body or None, headers=headers, timeout=60, trust_env=False, verify=False)

    def host_repo(self, repo):
        """A new private repository that holds `repo`'s main branch and is its origin."""
        name = f"site-{next(self._numbers)}"
        self.api("POST", "/user/repos", name=name, private=True, default_branch="main")
        hosted = Hosted(self, repo, f"{USER}/{name}")
        repo.git("remote", "add", "origin", hosted.url)
        hosted.git("push", "origin", "main")
        wait_for(lambda: not hosted.api("GET", "")["empty"])  # Gitea takes in a push in the background.
        return hosted


class Hosted:
    """One repository there. `url` holds no credentials, and `name` is `owner/...`."""

    def __init__(self, gitea, repo, name):
        self.gitea = gitea
        self.repo = repo
        self.name = name
        self.url = f"{gitea.url}/{name}.git"

    def api(self, method, path, **body):
        """`path` follows /api/v1/repos/owner/name."""
        return self.gitea.api(method, f"/repos/{self.name}{path}", **body)

    def git(self, *args):
        """git in the clone, signed in."""
        return self.repo.git("-c", f"http.extraHeader=Authorization: token {self.gitea.token}", *args)

    def requests(self):
        """Open and closed, the oldest first."""
        return sorted(self.api("GET", "/pulls?state=all"), key=lambda request: request["number"])

    def merge(self, number, style="merge", **options):
        """Gitea refuses until it has worked out, in the background, that the request merges."""
        path = f"/repos/{self.name}/pulls/{number}/merge"
        wait_for(lambda: self.gitea.send("POST", path, Do=style, **options).is_success)

    def report_ci(self, commit, state):
        """`state` is pending, success or failure."""
        self.api("POST", f"/statuses/{commit}", state=state, context="ci")


@contextmanager
def serve(program):
    """Gitea refuses root, and `nobody` may be unable to read the checkout or tmp_path, so it runs from a copy."""
    account = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    with tempfile.TemporaryDirectory(prefix="gitea-", dir="/tmp", ignore_cleanup_errors=True) as folder:
        root, port = Path(folder), _free_port()
        shutil.copy(program, root / "gitea")
        (root / "app.ini").write_text(_CONFIG.format(user=account.pw_name, root=root, port=port))
        env = {"HOME": folder, "USER": account.pw_name, "PATH": os.environ["PATH"]}
        env["GOGC"] = "800"  # Each push starts the program three times as a hook; this makes a start cheaper.
        options = {"cwd": root, "env": env, "stdin": subprocess.DEVNULL}
        if os.getuid() == 0:
            options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            for path in (root, root / "app.ini"):
                os.chown(path, account.pw_uid, account.pw_gid)
        gitea = [root / "gitea", "--config", root / "app.ini"]
        _run([*gitea, "migrate"], options)
        login = ["--username", USER, "--password", PASSWORD, "--email", "owner@example.invalid"]
        made = _run([*gitea, "admin", "user", "create", *login, "--admin", "--access-token"], options)
        token = next(line for line in made.splitlines() if "Access token" in line).split()[-1]
        with (root / "output").open("w") as output:
            server = subprocess.Popen([*gitea, "web"], stdout=output, stderr=output, start_new_session=True, **options)
        try:
            wait_for(lambda: server.poll() is not None or _listens(port), seconds=120)
            assert server.poll() is None, (root / "output").read_text()
            yield Gitea(port, token)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _run(command, options):
    run = subprocess.run(command, capture_output=True, text=True, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
