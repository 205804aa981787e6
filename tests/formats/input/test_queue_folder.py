"""What else lies in the home's folders, and what a write leaves of a hand-written entry."""

import os

import pytest

from fleet.errors import BadInput
from gate.model.entry_file import EntryFile
from gate.model.roles import Actor
from gate.verbs import outbox
from tests.formats.input.samples import FRONT, RULE, STYLES, entry
from tests.gate.helpers import PLAIN, assert_agreement, claim, gate_of, ids, write

PASSED_OVER = [".a.md.swp", "a.md~", "#a.md#", "._a.md", ".DS_Store", "4913", "a.md.bak", "a.md.orig", "~$a.md"]
NAMED = ["a.sync-conflict-20270301-041500-ABCDEFG.md", "a (conflicted copy).md", "a 2.md", "B.md", "c.MD", "d.md.txt"]


def test_strays_in_the_queue_are_passed_over_or_named_and_never_touched(desk, tmp_path):
    queue = write(desk, "a").parent
    strays = [*(queue / name for name in (*PASSED_OVER, *NAMED)), tmp_path / "elsewhere.md"]
    for path in strays:
        path.write_text(PLAIN)
    (queue / ".#a.md").symlink_to("owner@host.1")
    (queue / "link.md").symlink_to(strays[-1])
    (queue / "dangling.md").symlink_to("nowhere")
    (queue / "folder.md").mkdir()
    (queue / "drafts").mkdir()
    os.mkfifo(queue / "pipe.md")
    named = {line.split(":")[0].removeprefix("queue/") for line in desk.run("list").stderr.splitlines()}
    assert named == {*NAMED, "link.md", "dangling.md", "folder.md", "pipe.md"}
    for id in ("link", "folder", "pipe"):
        assert f"queue/{id}.md: " in desk.run("note", id, "x", status=2).stderr
    assert ids(desk) == ["a"]
    assert {path.read_text() for path in strays} == {PLAIN}


@pytest.mark.parametrize(
    ("name", "command", "status"),
    [("config.yaml", "scan", 2), ("secrets.env", "scan", 2), ("rules/a.yaml", "rules", 0)],
)
def test_a_pipe_in_a_files_place_is_named_and_not_waited_for(desk, name, command, status):
    (path := desk.home / name).parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    assert f"{name}: not a plain file" in desk.run(command, status=status).output


def test_a_rule_of_a_newer_format_is_refused_by_name(desk):
    (desk.home / "rules").mkdir()
    (desk.home / "rules/a.yaml").write_text(f"novelty: 1\nformat: 2\n{RULE}", "utf-8")
    assert "rules/a.yaml:2: format: 2 is newer" in desk.run("rules").output


@pytest.mark.parametrize("style", STYLES)
def test_the_gate_writes_every_style_and_keeps_what_the_owner_typed(desk, style):
    path = write(desk, "a", "\ufeff" + entry(STYLES[style]).replace("\n", "\r\n"))
    desk.run("decide", "retry", "a")
    desk.run("edit", "a", "--title", "New: #1", "--lock", "")
    claim(desk, "a")
    shown = desk.show("a")
    assert [shown[key] for key in ("title", "locks", "needs", "holder")] == ["New: #1", [], None, "ann"]
    text = path.read_text()
    assert text.count("# c") == STYLES[style].count("# c")
    assert "mine: {at: 23:30, n: 0123" in text
    assert "Some prose." in text
    assert_agreement(desk)


def test_a_why_of_the_owners_outlasts_the_gates_use_of_that_key(desk):
    path = write(desk, "a", entry(f"{FRONT}why: it matters\n"))
    desk.run("escalate", "a", "stuck")
    desk.run("decide", "retry", "a")
    assert [line for line in path.read_text().splitlines() if "why" in line] == ["former_why: it matters"]


def test_a_write_that_could_not_be_read_back_is_not_made():
    entry_file = EntryFile.parse("a", entry().encode(), "a.md")
    entry_file.entry.estimate = "soon"
    with pytest.raises(BadInput, match=r"a\.md was left as it is.*a duration such as"):
        entry_file.render()


def test_an_outbox_is_read_however_it_was_saved_and_a_torn_line_spoils_no_other(desk, tmp_path):
    child = Actor("child", "ann", claim(desk, desk.add("--id", "a")))
    path = tmp_path / "outbox"
    path.write_bytes('\ufeff{"verb": "note", "id": "a", "text": "café"} \r\n\r\n{"torn'.encode())
    desk.run("note", "a", "two", NIGHTDESK_OUTBOX=str(path))
    outbox.OutboxReplay(gate_of(desk), child, "a", ["site"]).run(outbox.read_outbox(path))
    assert [note["text"] for note in desk.show("a")["notes"]] == ["café", "two"]
    assert sum("outbox cannot be read" in event.get("reason", "") for event in desk.events()) == 1


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("/dev/zero")])
def test_an_outbox_that_is_no_plain_file_is_empty(tmp_path, make):
    make(tmp_path / "outbox")
    assert outbox.read_outbox(tmp_path / "outbox") == b""
