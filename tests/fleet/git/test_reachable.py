"""A checkout's repository holds what its commit reaches, and nothing else."""

import itertools
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fleet.git import reachable
from fleet.git.checkout import Checkout
from fleet.git.clone import Clone
from fleet.git.mirror import Mirror
from fleet.home import Home
from tests.repos import Repo


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "desk")


@pytest.fixture
def check_out(home, tmp_path, monkeypatch):
    monkeypatch.setattr(reachable, "_FIRST_LAYER_BACK", 1)
    numbers = itertools.count()

    def check_out(repo, commit):
        clone = Clone(repo.path)
        mirror = Mirror.borrowing(home, "api", clone.common_dir, clone.object_format)
        return Repo(Checkout(mirror, commit, "main", tmp_path / f"checkout-{next(numbers)}", home.cache).path)

    return check_out


def history(path, *options):
    """A repository with three commits on main, another branch, and a stash."""
    repo = Repo(path, None, *options)
    commits = [repo.commit({"a": f"version {number}\n"}) for number in range(3)]
    repo.git("switch", "-qc", "private")
    repo.commit({"plan": "private\n"})
    repo.git("switch", "-q", "main")
    repo.write({".env": "stashed\n"})
    repo.git("stash", "-q", "--all")
    return repo, commits


def all_objects(repo):
    return set(repo.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())


def reached(repo, commit):
    listing = repo.git("rev-list", "--objects", "--no-object-names", "--missing=print", commit).split()
    return {oid for oid in listing if not oid.startswith("?")}


def packs(home):
    return {path.name: path.stat().st_ino for path in home.cache.glob("objects/*/*.pack")}


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_each_checkout_has_its_own_history_whatever_came_before(check_out, tmp_path, object_format):
    repo, (first, second, third) = history(tmp_path / "api", f"--object-format={object_format}")
    repo.git("replace", second, "private")
    repo.git("config", "core.useReplaceRefs", "false")
    repo.git("gc", "-q")
    commits = [third, repo.git("rev-parse", "private"), third, second, first, third]
    checkouts = [check_out(repo, commit) for commit in commits]
    for commit, checkout in zip(commits, checkouts, strict=True):
        assert all_objects(checkout) == reached(repo, commit)
    assert checkouts[0].git("blame", "-l", "a").startswith(third)
    checkouts[0].git("fsck", "--full")


@pytest.mark.parametrize("option", ["--shared", "--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_of_any_kind_keeps_the_history_that_it_has(check_out, tmp_path, option):
    origin, commits = history(tmp_path / "origin")
    origin.git("config", "uploadpack.allowFilter", "true")
    source = origin.path if option == "--shared" else origin.path.as_uri()
    origin.git("clone", "-q", "--no-single-branch", option, source, tmp_path / "api")
    repo = Repo(tmp_path / "api")
    checkout = check_out(repo, commits[-1])
    assert all_objects(checkout) == reached(repo, commits[-1])
    assert checkout.git("log", "--format=%H") == repo.git("log", "--format=%H")
    if option == "--depth=2":
        repo.git("fetch", "-q", "--unshallow")
        assert all_objects(check_out(repo, commits[-1])) == reached(origin, commits[-1])


def test_the_cache_grows_by_small_packs_and_stays_bounded(check_out, home, tmp_path, monkeypatch):
    monkeypatch.setattr(reachable, "_MOST_LAYERS", 3)
    repo, commits = history(tmp_path / "api")
    check_out(repo, commits[-1])
    before = packs(home)
    check_out(repo, repo.commit({"b": "1\n"}))
    assert before.items() < packs(home).items()
    newest = repo.commit({"b": "2\n"})
    assert all_objects(check_out(repo, newest)) == reached(repo, newest)
    assert len(packs(home)) == 2


def test_purged_history_leaves_the_checkouts_and_the_cache(check_out, home, tmp_path):
    repo = Repo(tmp_path / "api", {"key": "purged\n"})
    check_out(repo, repo.commit({"key": None, "a": "1\n"}))
    before = packs(home)
    repo.git("switch", "-q", "--orphan", "clean")
    clean = repo.commit({"b": "1\n"})
    repo.git("branch", "-qD", "main")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert all_objects(check_out(repo, clean)) == reached(repo, clean)
    assert before.keys().isdisjoint(packs(home))


def test_a_cache_that_is_deleted_or_cut_short_harms_no_checkout(check_out, home, tmp_path):
    repo, commits = history(tmp_path / "api")
    first = check_out(repo, commits[-1])
    shutil.rmtree(home.cache)
    first.git("fsck", "--full")
    check_out(repo, commits[-1])
    for pack in home.cache.glob("objects/*/*.pack"):
        pack.chmod(0o600)
        os.truncate(pack, 20)
    check_out(repo, commits[-1]).git("fsck", "--full")
    assert all(pack.stat().st_size > 20 for pack in home.cache.glob("objects/*/*.pack"))


def test_checkouts_made_at_once_do_not_mix(check_out, tmp_path):
    repo, commits = history(tmp_path / "api")
    check_out(repo, commits[0])
    wanted = [*commits, repo.git("rev-parse", "private")] * 2
    with ThreadPoolExecutor(4) as pool:
        checkouts = list(pool.map(lambda commit: check_out(repo, commit), wanted))
    assert [all_objects(checkout) for checkout in checkouts] == [reached(repo, commit) for commit in wanted]


def test_packs_that_nobody_uses_are_cleared(check_out, home, tmp_path):
    repo = Repo(tmp_path / "api")
    check_out(repo, repo.commit({"a": "1\n"}))
    reachable.clear_unused(home.cache)
    [store] = home.cache.glob("objects/*/")
    long_ago = time.time() - 15 * 24 * 3600
    os.utime(store, (long_ago, long_ago))
    reachable.clear_unused(home.cache)
    assert not packs(home)
