import json

import pytest

from fleet.errors import BadInput
from fleet.home import Home
from gate.model.ids import generated_id
from gate.model.roles import OWNER
from gate.policy.weak_verify import weakness
from gate.storage.batch import Gate
from gate.verbs import adding, editing
from tests.gate.helpers import file_of, ids, refused

WEAK = [
    "true", "exit 0", " ", "echo done", "grep -q fixed README.md", "test -f a && /bin/ls b", "[ -e x ]", "! grep x y",
    "cd docs && cat a | grep b", "pytest || true", "pytest; echo done", "sh -c 'grep a b'", "git log | grep fix",
    "pytest 2>&1 | tail -5", "for f in *.md; do grep -q x $f; done", "if grep a b; then exit 1; fi", "X=1 true",
]  # fmt: skip
SOUND = [
    "pytest -q", "make test && echo ok", "test -f a && ./check.sh", "python x.py | grep -q 42", "pytest 2>&1",
    'test "$(python x.py)" = 3', "set -e; pytest; echo ok", "bash -c 'cd a && npm test'", "pytest || exit 1",
    "set -o pipefail; pytest | tee log", "for f in *.sh; do sh $f || exit 1; done", "grep a b\npytest",
]  # fmt: skip
FIRST = "- {id: a, title: First, verify: make a}\n"


def test_weak_and_sound_commands_are_told_apart():
    assert [command for command in WEAK + SOUND if weakness(command)] == WEAK


def test_a_weak_verify_needs_the_flag(desk):
    assert "--weak-verify" in refused(desk, "add", "--project", "site", "--title", "x", "--verify", "true")
    assert "too weak" in refused(desk, "edit", desk.add(), "--verify", "grep a b")
    assert desk.show(desk.add("--weak-verify", verify="true"))["verify"] == "true"


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"verify": "  "}, "the command is empty"),
        ({"verify": "\u2060\n", "new_test": True}, "the command is empty"),
        ({"verify": None, "run": "\u200b"}, "the command is empty"),
        ({"title": "\u2800"}, "the title is empty"),
        ({"priority": 10**12}, "the priority must be a whole number from -1,000,000,000 to 1,000,000,000"),
    ],
)
def test_every_verb_refuses_blank_terms_and_a_bad_priority(desk, terms, cause):
    id = desk.add()
    draft = adding.Draft(**({"project": "site", "title": "x", "verify": "make", "weak_verify": True} | terms))
    revision = editing.Revision(terms, weak_verify=True)
    for verb in (
        lambda batch: adding.add(batch, [draft], ["site"]),
        lambda batch: editing.edit(batch, id, revision, []),
        lambda batch: editing.rank(batch, id, revision, []),
    ):
        with pytest.raises(BadInput, match=cause), Gate(Home(desk.home)).batch(OWNER) as batch:
            verb(batch)
    assert [entry["version"] for entry in desk.entries()] == [1]


def test_a_stored_blank_command_is_no_contract(desk):
    path = file_of(desk, desk.add(verify="make"))
    path.write_text(path.read_text().replace("verify: make", "verify: '  '"))
    assert desk.show(path.stem)["contract"] is None


def test_the_project_defaults_to_the_current_folders(desk, repo, monkeypatch):
    assert "pass --project" in refused(desk, "add", "--title", "x", "--verify", "make", status=2)
    monkeypatch.chdir(repo.path)
    assert desk.json("add", "--title", "x", "--verify", "make")["project"] == "site"


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--id", "../x", "is not an id"),
        ("--lock", "../x", "inside the repository"),
        ("--estimate", "5", "a duration"),
        ("--title", " ", "title is empty"),
        ("--title", "\u200b\u00a0\u3164", "title is empty"),
        ("--verify", "\u00a0 \ufeff", "command is empty"),
        ("--title", "caf\udce9", "not UTF-8"),
        ("--facts", "caf\udce9", "not UTF-8"),
    ],
)
def test_a_bad_flag_is_named(desk, flag, value, cause):
    assert cause in refused(desk, "add", "--project", "site", "--title", "x", "--verify", "make", flag, value, status=2)


def test_a_yaml_list_may_refer_forwards_and_keeps_its_text(desk, tmp_path):
    source = tmp_path / "list.yaml"
    source.write_text("- id: no\n  title: 23:30\n  verify: make\n  after: a\n  priority: 010\n" + FIRST)
    entry, _ = desk.json("add", "--project", "site", "--from", source)
    assert (entry["id"], entry["title"], entry["after"], entry["priority"]) == ("no", "23:30", ["a"], 10)


@pytest.mark.parametrize("options", [{}, {"ensure_ascii": False, "indent": "\t"}, {"separators": (",", ":")}])
def test_json_on_stdin_is_read_as_json(desk, options):
    title = "a \U0001f600 \u2028 \x85 \x7f \\ud83d\\ude00 b"
    text = json.dumps([{"project": "site", "title": title, "verify": "make", "estimate": None}], **options)
    assert desk.show(desk.run("add", "--from", "-", stdin=text).stdout.strip())["title"] == title


@pytest.mark.parametrize(
    ("second", "status", "cause"),
    [
        ("- {title: x, verify: 'true'}", 3, "entry 2 of 2"),
        ("- {id: a, title: x, verify: make}", 3, "a is taken"),
        ("- {id: b, title: x, verify: make, after: b}", 3, "cycle"),
        ("- {title: x}", 2, "needs --verify"),
        ("- {title: x, verfy: make}", 2, ":2: unknown key 'verfy'; did you mean 'verify'"),
        ("- {title: x, title: y}", 2, "duplicate key"),
        ("- title: x\n  verify: ! make lint", 2, ":3: put quotes"),
        ("- title: a: b", 2, ":2: not valid YAML"),
    ],
)
def test_one_bad_entry_keeps_the_whole_list_out(desk, second, status, cause):
    assert cause in refused(desk, "add", "--project", "site", "--from", "-", stdin=FIRST + second, status=status)
    assert desk.events() == []


def test_ids_are_never_reused(desk):
    closed, deleted = desk.add(), desk.add()
    desk.run("decide", "drop", closed)
    file_of(desk, deleted).unlink()
    for id in (closed, deleted):
        assert "never reused" in refused(desk, "add", "--project", "site", "--title", "x", "--proposal", "--id", id)
    assert desk.add() > deleted


def test_generated_ids_sort_as_they_rise():
    generated = [generated_id(number) for number in (1, 10, 9999, 10_000, 99_999, 100_000)]
    assert sorted(generated) == generated


def test_a_proposal_is_neither_worked_nor_escalated_until_ranked(desk):
    id = desk.json("add", "--project", "site", "--title", "An idea", "--proposal")["id"]
    for verb in (["claim", id, "--as", "ann"], ["escalate", id, "x"], ["decide", "done", id]):
        assert "is a proposal" in refused(desk, *verb)
    entry = desk.json("rank", id, -5)
    assert (entry["kind"], entry["priority"], entry["reason"]) == ("task", -5, "contract")
    desk.run("edit", id, "--verify", "make")
    assert ids(desk, "--ready") == [id]
