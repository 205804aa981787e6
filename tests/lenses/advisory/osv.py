"""OSV databases for tests, and a loopback server for a folder."""

import json
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from fleet.config.settings import Advisories, Settings
from lenses.scan import scan
from tests.lenses.helpers import target


def record(id, name, *events, ecosystem="PyPI", versions=None, **keys):
    """An event is a version that fixes it, or a dict. The range starts at 0 unless it says otherwise."""
    events = [{"fixed": event} if isinstance(event, str) else event for event in events]
    if not any("introduced" in event for event in events):
        events.insert(0, {"introduced": "0"})
    where = {"versions": versions} if versions else {"ranges": [{"type": "ECOSYSTEM", "events": events}]}
    return {"id": id, "affected": [{"package": {"ecosystem": ecosystem, "name": name}, **where}], **keys}


def publish(folder, *records, ecosystem="PyPI"):
    (folder / ecosystem).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / ecosystem / "all.zip", "w") as bundle:
        for item in records:
            bundle.writestr(f"{item['id']}.json", json.dumps(item))


def aimed(repo, source, revision="HEAD"):
    return target(repo.path, revision)._replace(settings=Settings(projects=[], advisories=Advisories(str(source))))


def advisories(repo, source, files=None, cache=None):
    if files:
        repo.commit(files)
    return scan(aimed(repo, source), ["advisory"], cache)


@contextmanager
def serve(folder):
    """Its URL, and the paths that it has been asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            del self.headers["If-Modified-Since"]  # Its seconds are too coarse for a test.
            super().do_GET()

        def log_request(self, *_):
            asked.append(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
