"""An archive that has not changed is not downloaded again."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.lenses.advisory.osv import advisories, publish, record


@pytest.fixture(params=[("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")])
def server(request, tmp_path, monkeypatch):
    """The URL of a server that knows one kind of condition, and the statuses that it has answered."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    header, condition = request.param
    statuses = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            archive = (tmp_path / "PyPI/all.zip").read_bytes()
            version = hashlib.sha256(archive).hexdigest()
            is_unchanged = self.headers[condition] == version
            statuses.append(304 if is_unchanged else 200)
            self.send_response_only(statuses[-1])
            self.send_header(header, version)
            self.end_headers()
            self.wfile.write(b"" if is_unchanged else archive)

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}", statuses
        listening.shutdown()


def test_an_unchanged_archive_is_confirmed_and_not_sent(repo, server, tmp_path, monkeypatch):
    def on(day):
        monkeypatch.setenv("NIGHTDESK_NOW", f"2027-03-{day:02}T04:15")
        [finding] = advisories(repo, url, cache=tmp_path / "cache").findings
        return finding.message.split()[-1]

    url, statuses = server
    repo.commit({"requirements.txt": "leaf==1.0\n"})
    publish(tmp_path, record("A", "leaf", "1.1"))
    assert ([on(1), on(20), on(20)], statuses) == (["1.1"] * 3, [200, 304])
    (tmp_path / "PyPI/all.zip").write_bytes(b"torn")
    assert ([on(21), on(22)], statuses[2:]) == (["1.1"] * 2, [200, 200])
    publish(tmp_path, record("B", "leaf", "1.2"))
    assert ([on(23), on(24)], statuses[4:]) == (["1.2"] * 2, [200, 304])
    [index] = tmp_path.glob("cache/advisories/*.index")
    index.unlink()
    assert (on(24), statuses[6:]) == ("1.2", [200])
