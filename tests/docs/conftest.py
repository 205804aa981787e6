import os
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.docs.reader import Reader
from tests.nightdesk.timer import schedulers
from tests.repos import Repo

_UPLOAD = {
    "upload.py": "def chunks(size, limit):\n    return size // limit\n",
    "test_upload.py": "from upload import chunks\n\nassert chunks(5, 2) == 3\n",
    "Makefile": "test:\n\tpython3 test_upload.py\n",
}


class _Ntfy(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def ntfy():
    with HTTPServer(("127.0.0.1", 0), _Ntfy) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.05])
        thread.start()
        yield f"ntfy://127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()


@pytest.fixture
def code(tmp_path_factory):
    """~/code: `site` has a dead link, and `api` a failing test. They are made once, and copied."""
    made = tmp_path_factory.getbasetemp() / "code-of-the-manual"
    if not made.exists():
        site = Repo(made / "site", {"README.md": "[Set-up](docs/setup.md)\n", "docs/setup.md": "#\n"}, "--template=")
        site.move("docs/setup.md", "docs/install.md")
        Repo(made / "api", _UPLOAD, "--template=")
    return shutil.copytree(made, Path.home() / "code")


@pytest.fixture
def reader(code, ntfy, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("NIGHTDESK_NOW", "2027-03-01T09:00:00")
    monkeypatch.setenv("NIGHTDESK_HOME", str(Path.home() / ".local/share/nightdesk"))
    monkeypatch.setattr(sys, "path", [str(Path.home()), *sys.path])
    monkeypatch.chdir(Path.home())
    schedulers.install(tmp_path / "bin", monkeypatch)
    before = dict(os.environ)
    yield Reader(ntfy)
    for name in os.environ.keys() - before.keys():  # what an example's secrets.env set
        del os.environ[name]
