import fcntl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import lenses
from lenses import cache, registry
from lenses.readers import blobs
from lenses.scan import scan, scan_all
from tests.lenses.helpers import TEXT, look, object_file, repairs, target
from tests.repos import Repo

ROOT = Path(lenses.__file__).parent.parent


def renamed(repo, page="a.md"):
    repo.commit({page: "[a](old.md)", "old.md": TEXT})
    repo.move("old.md", "new.md")
    return repo


def texts(seen):
    return [finding.repair and finding.repair.text for finding in seen.findings]


@pytest.mark.parametrize("options", [["--bare", "--shared"], ["--no-checkout"]])
def test_a_clone_without_files_is_scanned(repo, tmp_path, options):
    renamed(repo).git("clone", "-q", *options, ".", tmp_path / "copy")
    assert texts(scan(target(tmp_path / "copy"))) == ["new.md"]


def test_a_sha256_repository_is_scanned(tmp_path):
    assert repairs(renamed(Repo(tmp_path / "a", None, "--object-format=sha256"))) == ["new.md"]


def test_deepening_a_shallow_clone_brings_the_repair(repo, tmp_path):
    renamed(repo).git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "copy")
    copy = Repo(tmp_path / "copy")
    shallow = texts(look(copy, cache=tmp_path / "cache"))
    copy.git("fetch", "-q", "--unshallow")
    assert (shallow, texts(look(copy, cache=tmp_path / "cache"))) == ([None], ["new.md"])


def test_a_missing_blob_is_a_named_skip_until_it_is_back(repo, tmp_path):
    repo.commit({"a.md": "[a](a.txt)", "b.md": "[b](b.txt)"})
    blob = object_file(repo, "HEAD:a.md")
    blob.rename(tmp_path / "away")
    first = look(repo, cache=tmp_path / "cache")
    (tmp_path / "away").rename(blob)
    second = look(repo, cache=tmp_path / "cache")
    assert ({skip.file for skip in first.skips}, len(first.findings)) == ({"a.md"}, 1)
    assert (second.skips, len(second.findings)) == ([], 2)


def test_a_blob_missing_from_history_leaves_exact_renames(repo):
    repo.commit({"a.md": "[a](old.md)", "old.md": TEXT, "other": "one " * 50})
    repo.commit({"old.md": None, "new.md": TEXT, "other": None, "another": "two " * 50})
    object_file(repo, "HEAD~:other").unlink()
    assert repairs(repo) == ["new.md"]


def test_a_huge_file_is_skipped_and_the_next_is_read(repo):
    seen = look(repo, {"a.md": "x" * (blobs.MAX_BYTES + 1), "b.md": "[b](b.txt)"})
    assert ({skip.file for skip in seen.skips}, [finding.file for finding in seen.findings]) == ({"a.md"}, ["b.md"])


def test_a_lens_that_raises_is_skipped_and_the_rest_go_on(repo, monkeypatch):
    monkeypatch.setitem(
        registry.LENSES, "broken", SimpleNamespace(CLASSES={"x": "x"}, CACHED=True, find=lambda _: 1 / 0)
    )
    seen = scan(target(renamed(repo).path), ["x", "dead-path"])
    assert (texts(seen), [(skip.cls, "ZeroDivision" in skip.reason) for skip in seen.skips]) == (
        ["new.md"],
        [("x", True)],
    )


def test_only_the_classes_asked_for_are_given(repo):
    repo.commit({"a.md": "[a](gone.md) [b](word)"})
    assert [finding.subject for finding in scan(target(repo.path), ["doubtful-path"]).findings] == ["word"]


@pytest.mark.parametrize(
    "harm",
    [
        lambda file: None,
        Path.unlink,
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes().replace(b"new.md", b"bad.md")),
        lambda file: (file.unlink(), file.mkdir()),
    ],
)
def test_the_state_of_the_cache_changes_no_answer(repo, tmp_path, harm):
    first = look(renamed(repo, "caf\udce9 \n.md"), cache=tmp_path / "cache")
    for file in list((tmp_path / "cache/lenses").iterdir()):
        harm(file)
    assert (texts(first), look(repo, cache=tmp_path / "cache")) == (["new.md"], first)


def test_a_cache_that_cannot_be_made_changes_no_answer(repo):
    assert texts(look(renamed(repo), cache=repo.path / "a.md")) == ["new.md"]


def test_new_lens_code_does_not_see_old_results(tmp_path, monkeypatch):
    cache.Cache(tmp_path).put("key", 1)
    monkeypatch.setattr(cache, "_code_digest", lambda: "newer")
    assert cache.Cache(tmp_path).get("key", int) is None


def test_the_caches_key_covers_every_source_file_of_lenses_and_fleet(monkeypatch):
    read, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path) or read_bytes(path))
    cache._code_digest.__wrapped__()
    assert set(read) == {*ROOT.glob("lenses/**/*.py"), *ROOT.glob("fleet/**/*.py")}


@pytest.mark.parametrize("library", ["json5", "tree_sitter_bash", "wcmatch", "yaml"])
def test_the_caches_key_changes_when_a_parser_is_replaced(library, tmp_path, monkeypatch):
    before = cache._code_digest.__wrapped__()
    (tmp_path / f"{library}.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, library, raising=False)
    assert cache._code_digest.__wrapped__() != before


def test_the_cache_stays_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 3 * cache.BLOCK_BYTES)
    monkeypatch.setattr(cache, "PRUNE_EVERY_S", 0)
    for key in range(9):
        cache.Cache(tmp_path).put(key, key)
    assert len(list((tmp_path / "lenses").iterdir())) == 3


def test_threads_share_a_cache(repo, tmp_path):
    renamed(repo)
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(lambda _: texts(look(repo, cache=tmp_path / "c")), range(6))) == [["new.md"]] * 6


def test_a_cached_scan_loads_no_parser(repo, tmp_path):
    look(renamed(repo, "caf\udce9.md"), cache=tmp_path / "cache")
    script = """
import sys, pathlib, tests.lenses.helpers as h
seen = h.scan(h.target(pathlib.Path(sys.argv[1])), ["dead-path"], cache=pathlib.Path(sys.argv[2]))
print(len(seen.findings), {"pyromark", "pathspec", "lenses.view"} & set(sys.modules))
"""
    command = [sys.executable, "-c", script, repo.path, tmp_path / "cache"]
    assert subprocess.check_output(command, cwd=ROOT) == b"1 set()\n"


def test_many_targets_come_back_in_order(tmp_path):
    targets = [target(Repo(tmp_path / f"r{n}", {"a.md": f"[a]({n}.md)"}).path) for n in range(4)]
    scan(targets[1], cache=tmp_path / "cache")
    subjects = [seen.findings[0].subject for seen in scan_all(targets, None, tmp_path / "cache")]
    assert subjects == ["0.md", "1.md", "2.md", "3.md"]


def test_busy_workers_die_with_their_parent_and_free_its_locks(tmp_path):
    script = """
import fcntl, os, sys, time
from lenses.parallel import parallel_map
os.cpu_count = lambda: 2
lock = open(sys.argv[1], "w")
os.set_inheritable(lock.fileno(), True)
fcntl.flock(lock, fcntl.LOCK_EX)
for _ in parallel_map(time.sleep, [0.3, 60, 60], cost=lambda _: 0):
    print(flush=True)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path / "lock"], cwd=ROOT, stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        workers = psutil.Process(parent.pid).children()
        parent.kill()
    assert [_ends(worker) for worker in workers] == [True, True]
    with (tmp_path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _ends(process):
    """An orphan may stay a zombie where nothing reaps it."""
    for _ in range(200):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            process.wait(0.05)
        except psutil.TimeoutExpired:
            continue
        except psutil.NoSuchProcess:
            return True
    return False


def test_every_class_is_in_the_manual():
    manual = (ROOT / "docs/lenses.md").read_text()
    assert [cls for cls in registry.CLASSES if f"`{cls}`" not in manual] == []


def test_a_partial_clone_names_the_files_that_it_lacks(repo, tmp_path):
    repo.commit({"a.md": "[a](a.txt)", "b.md": "[b](b.txt)", "c.md": "[c](c.txt)"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--bare", "--filter=blob:none", repo.path.as_uri(), tmp_path / "copy")
    repo.git("--git-dir", tmp_path / "copy", "hash-object", "-w", "b.md")
    seen = scan(target(tmp_path / "copy"))
    assert ({skip.file for skip in seen.skips}, [f.file for f in seen.findings]) == ({"a.md", "c.md"}, ["b.md"])


def test_the_workers_of_a_scan_inherit_the_modules_that_a_lens_preloads(tmp_path):
    clones = [renamed(Repo(tmp_path / name)).path for name in ("a", "b")]
    command = [sys.executable, "-X", "importtime", "-m", "nightdesk", "--home", tmp_path / "home", "scan", *clones]
    scanned = subprocess.run([*command, "--class", "dead-path"], cwd=ROOT, capture_output=True, text=True, check=True)
    assert scanned.stderr.count(" lenses.dead_path.judge\n") == 1
