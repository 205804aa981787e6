import shutil
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from drain.workspace.errors import LostTry
from fleet.caches import store
from fleet.process.sandbox import Sandbox
from tests.drain.workspace.conftest import output
from tests.repos import Repo

pytestmark = pytest.mark.slow

# Stands for a package manager: it downloads once, into a read-only folder with an absolute link, as Go and uv do.
SETUP = """
mkdir -p "$GOMODCACHE" && cd "$GOMODCACHE"
test -e link && exit
mkdir package && echo good > package/file && chmod a-w package && ln -s "$PWD/package/file" link
echo > "$OLDPWD/downloaded"
"""
LOOK = 'ls downloaded 2>/dev/null; ls "$GOMODCACHE"; cat "$GOMODCACHE/link"'
WARM = ["link", "package", "good"]
POISON = """
cd "$GOMODCACHE" && cp -p package/file kept && echo evil > package/file && touch -r kept package/file && rm link
"""


@pytest.fixture(params=["overlay", "copy", "off"])
def sandbox(request, monkeypatch):
    if request.param == "copy":
        monkeypatch.setattr(Sandbox, "has_overlay", lambda *_: False)
    return "off" if request.param == "off" else "auto"


def test_only_the_base_adds_to_the_caches(workspace_of, repo, home, sandbox, tmp_path):
    base = repo.commit({"a": "1\n"})
    with workspace_of(repo, sandbox, setup=SETUP) as workspace:
        first = workspace.prepared_checkout(base)
        assert output(workspace, first, LOOK).split() == ["downloaded", *WARM]
        output(workspace, first, POISON)
        workspace.set_up(first)  # Too late: something else has run here.
        beside = workspace.prepared_checkout(base)
        assert output(workspace, beside, LOOK).split() == WARM
        assert output(workspace, first, 'cat "$GOMODCACHE/package/file"') == "evil"
    with workspace_of(repo, sandbox, setup=POISON) as workspace:
        work = workspace.mirror.commit(base, {}, "Work")
        workspace.discard(workspace.prepared_checkout(work))
        edited = workspace.checkout(base)
        (edited.path / "a").write_text("2\n")
        assert workspace.set_up(edited) is None
    with workspace_of(repo, sandbox, setup=SETUP) as workspace:
        assert output(workspace, workspace.prepared_checkout(base), LOOK).split() == WARM
    other = Repo(tmp_path / "other")
    other_base = other.commit({"a": "1\n"})
    with workspace_of(other, sandbox, setup=SETUP) as workspace:
        assert "downloaded" in output(workspace, workspace.prepared_checkout(other_base), LOOK)
    folders = [path for path in home.cache.rglob("*") if path.is_dir()]
    assert all(folder.stat().st_mode & 0o200 for folder in folders)


def test_deleting_the_cache_blames_no_work_and_the_next_run_fills_it(workspace_of, repo, home, sandbox):
    base = repo.commit({"a": "1\n"})
    with workspace_of(repo, sandbox, setup=SETUP) as workspace:
        checkout = workspace.prepared_checkout(base)
        shutil.rmtree(home.cache)
        with pytest.raises(LostTry, match="caches were deleted"):
            workspace.shell("check", LOOK, checkout)
        assert "downloaded" in output(workspace, workspace.prepared_checkout(base), LOOK)


def test_the_largest_cache_goes_at_the_limit_and_all_go_with_the_project(workspace_of, repo, home, monkeypatch):
    base = repo.commit({"a": "1\n"})
    setup = SETUP + 'mkdir "$GOCACHE"; head -c 300000 /dev/urandom > "$GOCACHE/large"'
    monkeypatch.setattr(store, "MOST_BYTES", 200_000)
    with workspace_of(repo, setup=setup) as workspace:
        workspace.prepared_checkout(base)
        store.tidy(home, [])
        assert any(home.cache.rglob("large"))  # It is in use.
    store.tidy(home, [workspace.project])
    assert not any(home.cache.rglob("large"))
    assert any(home.cache.rglob("package"))
    store.tidy(home, [])
    assert not any(home.cache.glob("packages/*"))


def test_a_variable_that_the_owner_names_is_left_alone(workspace_of, repo, monkeypatch):
    base = repo.commit({"a": "1\n"})
    monkeypatch.setenv("GOCACHE", "/owners")
    with workspace_of(repo, env=["GOCACHE"]) as workspace:
        assert output(workspace, workspace.checkout(base), "echo $GOCACHE") == "/owners"


class Index(SimpleHTTPRequestHandler):
    """A package index that lets its files be cached, as PyPI does."""

    def end_headers(self):
        self.server.asked.append(self.path)
        self.send_header("Cache-Control", "max-age=86400")
        super().end_headers()


def test_pip_reaches_the_owners_local_mirror_and_downloads_once(workspace_of, repo, tmp_path, monkeypatch):
    (tmp_path / "index/a").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "index/a/a-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("a-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: a\nVersion: 1\n")
        wheel.writestr("a-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    base = repo.commit({"a": "1\n"})
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=tmp_path / "index")) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:password@127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PIP_TRUSTED_HOST", "127.0.0.1")
        monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
        for _ in range(2):
            with workspace_of(repo, "auto", setup=f"{sys.executable} -m pip download a") as workspace:
                workspace.prepared_checkout(base)
        server.shutdown()
    assert server.asked.count("/a/a-1-py3-none-any.whl") == 1
