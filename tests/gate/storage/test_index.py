import os
import shutil

import pytest

from gate.storage import index
from tests.gate.helpers import assert_agreement, file_of, ids, write


@pytest.fixture(autouse=True)
def _no_file_is_young(monkeypatch):
    """So that the cache is believed as it is for files that were written long ago."""
    monkeypatch.setattr(index, "_YOUNG_NS", 0)


@pytest.fixture(params=["saved after every change", "left stale"])
def filled(request, desk, monkeypatch):
    for id in "abcd":
        desk.add("--id", id, title=f"mend {id}")
    desk.run("decide", "done", "d")
    for _ in range(2):
        desk.entries()
    if request.param == "left stale":
        monkeypatch.setattr(index, "_ENTRIES_PER_STALE_FILE", 0.1)
    return desk


def edit_in_place(path, old, new):
    """Its size, its inode and its time of modification stay."""
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_unchanged_files_are_not_read_again(filled, monkeypatch):
    monkeypatch.setattr(index, "_read_entry", None)
    assert ids(filled, "--all") == ["a", "b", "c", "d"]


@pytest.mark.parametrize("name", ["b.md", "closed/d.md"])
def test_an_edit_that_keeps_size_and_time_is_seen_at_once(filled, name):
    edit_in_place(filled.home / "queue" / name, "mend", "heal")
    for _ in range(2):
        (changed,) = (entry for entry in filled.entries() if entry["title"].startswith("heal"))
        assert changed == {key: filled.show(changed["id"])[key] for key in changed}
    assert_agreement(filled)


def test_deleting_the_cache_changes_no_answer(filled):
    filled.run("claim", "--as", "ann")
    filled.run("decide", "drop", "b")
    filled.run("reopen", "d")
    file_of(filled, "c").unlink()
    write(filled, "e")
    questions = [["list"], ["list", "--ready"], ["list", "--all"], ["plan"], ["board"]]
    before = [filled.json(*question) for question in questions]
    assert [entry["id"] for entry in before[0]] == ["a", "d", "e"]
    shutil.rmtree(filled.home / "cache")
    assert [filled.json(*question) for question in questions] == before
