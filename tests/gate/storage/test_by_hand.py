import pytest

from gate.verbs import reconciling
from tests.gate.helpers import PLAIN, assert_agreement, change, claim, file_of, gate_of, ids, queue, refused, write

RICH = """\
---
# Why this matters
project: site
title: Make *all* of it fast
priority: 7  # before the release
  # ask first

# Mine
ticket: {id: 0123, at: 23:30}
locks:
  - src
# The contract
verify: |
  make test
  # and no more
state: pending
---
Some *prose*.

## Steps

1. Measure.

## Notes

Mind the cache.
"""


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        "\n" + PLAIN.rstrip().replace("title", "Title"),
        "---\n  project: site\n  title: By hand\n  verify: make test\n---\n",
        '---\n{"project": "site", "title": "By hand", "verify": "make test"}\n---\n',
        "---\nproject: site\nname: &name By hand\ntitle: *name\nverify: make test\nneeds:\nafter:\n---\n",
    ],
)
def test_three_keys_make_a_pending_task(desk, text):
    write(desk, "mine", text)
    assert ids(desk, "--ready") == ["mine"]
    desk.run("escalate", "mine", "why", "--token", claim(desk, "mine"))
    entry = desk.show("mine")
    assert (entry["title"], entry["verify"], entry["why"], entry["version"]) == ("By hand", "make test", "why", 3)
    assert_agreement(desk)


@pytest.mark.parametrize(("typed", "locks"), [("a, b/", ["a", "b"]), ("[a, b]", ["a", "b"]), ("'a, b'", ["a, b"])])
def test_a_list_may_be_typed_without_brackets(desk, typed, locks):
    write(desk, "mine", PLAIN.replace("title", f"locks: {typed}\ntitle"))
    assert desk.show("mine")["locks"] == locks


def test_unknown_keys_comments_and_prose_outlast_every_write(desk):
    path = write(desk, "mine", RICH)
    desk.run("release", "mine", "--token", claim(desk, "mine"))
    desk.run("edit", "mine", "--priority", 3, "--lock", "lib")
    desk.run("note", "mine", "seen")
    front, prose = RICH.replace("7  #", "3  #").replace("  - src", "- lib").rsplit("---\n", 1)
    assert path.read_text().startswith(front)
    assert prose in path.read_text()
    assert desk.show("mine")["facts"] == "Some *prose*.\n\n## Steps\n\n1. Measure.\n\nMind the cache."


def test_a_hand_edit_is_the_owners_and_raises_the_version_even_from_an_old_copy(desk):
    id = desk.add()
    old = file_of(desk, id).read_text()
    desk.run("note", id, "x")
    write(desk, id, old.replace("a task", "b task"))
    assert "version 3, not 2" in desk.run("note", id, "y", "--if-version", 2, status=3).stderr
    event = desk.events()[-1]
    assert (event["verb"], event["actor"], event["entry"]["title"]) == ("adopt", "owner", "b task")


def test_an_entry_closed_by_hand_moves_and_loses_its_lease(desk):
    id = desk.add()
    claim(desk, id)
    change(desk, id, "state: in_progress", "state: Done")
    assert (ids(desk), list(queue(desk)), desk.show(id)["holder"]) == ([], [f"closed/{id}.md"], None)


@pytest.mark.parametrize("state", ["pending", "done"])
def test_a_new_file_under_a_closed_id_does_not_destroy_the_old_one(desk, state):
    desk.run("decide", "done", desk.add("--id", "a", title="The old one"))
    write(desk, "a", PLAIN.replace("title", f"state: {state}\ntitle"))
    assert desk.show("a")["title"] == "By hand"
    assert "The old one" in (desk.home / "queue/closed/a.md.v2").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", ":1: an entry starts with"),
        (PLAIN.replace("By hand", "Fix: this"), ":3: not valid YAML"),
        (PLAIN.replace("title", "state: dne\ntitle"), "did you mean 'done'"),
        (PLAIN.replace("title", "format: 2\ntitle"), "upgrade nightdesk"),
        (PLAIN.replace("project: site\n", ""), "'project' is missing"),
        (PLAIN.replace("By hand", "[" * 50_000), ":3: "),
        (PLAIN.replace("title: ", "title:\xa0"), "no-break space"),
        (PLAIN.replace("title", "state: review\ntitle"), ":3: state: only the desk"),
        (PLAIN.encode() + b"caf\xe9", ":6: this is not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_is_named_left_alone_and_hides_no_other(desk, text, cause):
    good = desk.add()
    write(desk, "bad", text)
    message = refused(desk, "list", status=0)
    assert "queue/bad.md" in message
    assert cause in message
    assert cause in refused(desk, "note", "bad", "x", status=2)
    assert desk.json("claim", "--as", "ann")["id"] == good


def test_entries_are_listed_in_an_ascii_locale(desk):
    desk.add(title="caf\xe9")
    desk.add()
    output, errors = desk.start("list", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0").communicate()
    assert (len(output.splitlines()), errors) == (2, "")


def test_a_deleted_file_is_recorded_as_dropped(desk):
    desk.add("--id", "b", "--after", desk.add("--id", "a"))
    file_of(desk, "a").unlink()
    with gate_of(desk).batch() as batch:
        reconciling.drop_deleted_entries(batch)
    assert (desk.show("a")["state"], desk.show("b")["reason"]) == ("dropped", "dependency")
    assert_agreement(desk)


@pytest.mark.parametrize("opening", ["", "## Facts\n\n"])
def test_a_heading_in_a_code_fence_is_prose(desk, opening):
    prose = "It should print:\n\n```md\n## Result\nAll is well.\n## Notes\n```\n\nAnd no more."
    write(desk, "mine", PLAIN + opening + prose)
    desk.run("propose", "mine", "Start with\n```\nand leave it open.")
    desk.run("decide", "done", "mine")
    shown = desk.show("mine")
    assert (shown["facts"], shown["proposal"]) == (prose, "Start with\n```\nand leave it open.")
    assert "All is well" not in shown["result"]


def test_list_all_has_at_once_what_was_closed_or_opened_by_hand(desk):
    id = desk.add()
    for folder, old, new in (("queue", "pending", "done"), ("queue/closed", "done", "pending")):
        path = desk.home / folder / f"{id}.md"
        path.write_text(path.read_text().replace(f"state: {old}", f"state: {new}"))
        assert [entry["state"] for entry in desk.json("list", "--all")] == [new]


def test_an_unknown_state_is_not_taken_for_a_slip_of_done(desk):
    write(desk, "mine", PLAIN.replace("verify", "state: todo\nverify"))
    assert "choose from pending" in desk.run("list").stderr


@pytest.mark.parametrize("name", ["Site", "sit"])
def test_list_names_a_mistyped_project_by_its_line(desk, name):
    write(desk, "mine", f"---\ntitle: By hand\nproject: {name}\nverify: make test\n---\n")
    desk.add()
    said = desk.run("list").stderr
    assert said == f"queue/mine.md:3: project: no project is called '{name}'; did you mean 'site'?\n"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("No-Retry: true", "`retry_safe: false`"),
        ("proposal: true", "`kind: proposal`"),
        ("lock: src", "`locks`"),
        ("locks: src/?.py", "is a pattern"),
    ],
)
def test_a_line_that_would_do_nothing_is_named(desk, line, advice):
    write(desk, "mine", PLAIN.replace("verify", f"{line}\nverify"))
    listed = desk.run("list", "--json")
    assert (listed.stdout, listed.stderr[:17], advice in listed.stderr) == ("[]\n", "queue/mine.md:4: ", True)


def test_add_refuses_a_pattern_as_a_lock_but_takes_brackets_as_a_name(desk):
    flags = ["--project", "site", "--title", "x", "--verify", "make", "--lock"]
    assert "is a pattern" in desk.run("add", *flags, "tests/*", status=2).stderr
    assert desk.json("add", *flags, "app/[id].tsx")["locks"] == ["app/[id].tsx"]
