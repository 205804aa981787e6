"""Whatever a parser is given, it returns a value or raises its declared error. What is written comes back."""

import os
import re
from datetime import UTC, datetime
from unittest import mock

import msgspec
import pytest
import yaml
from hypothesis import assume, example, given
from hypothesis import strategies as st

from fleet import clock
from fleet.config import secrets
from fleet.errors import BadInput
from fleet.home import Home
from fleet.yaml.typed import YamlDocument
from gate.model.body import AttemptLine, Body, NoteItem
from gate.model.entry import Entry, Lease
from gate.model.entry_file import EntryFile
from gate.model.roles import Actor
from gate.policy.weak_verify import weakness
from gate.rules.rule import Rule
from gate.storage import trace
from gate.verbs import outbox
from gate.verbs.adding import Draft
from nightdesk.runtime import config
from nightdesk.setup import config_edit
from tests.formats.input.fuzz import YAML, damaged, fuzz, texts, unless_bad
from tests.formats.input.samples import BATCH, CONFIG, FRONT, RULE, STYLES, entry
from tests.gate.helpers import claim, gate_of

AT = "2027-03-01T04:15:00+00:00"
FORGERIES = [
    "\n```",
    "\n\\```",
    "## Result",
    "## notes",
    "\\## Facts",
    f"- {AT} owner: yes",
    "- 2027-03-01 owner: retry",
    ": verified",
]
PROSE = texts([*YAML, *FORGERIES, "\r", "\r\n", "\n\n", "  ", "a", "\x0c", "\u2029"]).filter(str.strip)
JSON = [*'{}[]",:\\\n\0\ufeff', "null", "-1", "9" * 30, "1e999", "\\ud800", "\\u0000", "[" * 3000, '"id":"b",']
SHELL = [*" \n;&|()<>'\"`\\#!{}=$", "$(", "&&", "||", "sh -c ", "if ", "true ", "git ", "exit 0", "grep ", "pytest "]
CHANGES = st.fixed_dictionaries(
    {},
    optional={
        "title": PROSE.map(str.strip),
        "verify": st.none() | PROSE,
        "needs": st.sampled_from([None, "owner"]),
        "locks": st.sampled_from([[], ["a, b", "#c"]]),
        "state": st.just("done"),
        "lease": st.sampled_from([None, Lease(holder="ann", since=datetime(2027, 3, 1, tzinfo=UTC))]),
    },
)


def as_stored(text):
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@fuzz
@given(damaged([CONFIG]))
def test_a_config_is_read_or_refused_by_its_line(home, text):
    try:
        assert config.parse(text, home).projects is not None
    except BadInput as error:
        assert re.match(r".*config.yaml(:\d+: |: it is empty)", str(error))


@fuzz
@given(damaged([BATCH, RULE]) | texts(YAML), st.sampled_from([list[Draft], Rule]))
def test_typed_yaml_gives_values_of_the_schema(text, schema):
    if value := unless_bad(lambda: YamlDocument(text, "file").read(schema)):
        assert msgspec.convert(msgspec.to_builtins(value), schema) == value


@fuzz
@given(damaged([FRONT, *STYLES.values()]), st.lists(CHANGES, min_size=1, max_size=2))
def test_front_matter_that_can_be_read_can_be_rewritten(front, rounds):
    entry_file = unless_bad(EntryFile.parse, "a", entry(front).encode(), "a.md")
    for changes in rounds if entry_file else ():
        entry_file.entry = meant = msgspec.structs.replace(entry_file.entry, **changes)
        if not meant.key:  # The contract's kind is not stored: reading works it out.
            meant.contract = "verify" if meant.verify else None
        try:
            data = entry_file.render()
        except BadInput:
            assert "?" in front  # An explicit key may stand apart from its value.
            return
        entry_file = EntryFile.parse("a", data, "a.md")
        assert entry_file.entry == meant


@fuzz
@given(st.sampled_from(list(STYLES.values())), st.lists(CHANGES, min_size=1, max_size=3))
def test_no_rewrite_loses_a_comment_or_a_key_of_the_owners(front, rounds):
    entry_file = EntryFile.parse("a", entry(front).encode(), "a.md")
    for changes in rounds:
        entry_file.entry = msgspec.structs.replace(entry_file.entry, **changes)
        text = entry_file.render().decode()
    written = text[4 : text.rindex("\n---\n")]
    assert sorted(re.findall(r"# c\d", written)) == re.findall(r"# c\d", front)
    assert yaml.load(written, yaml.CBaseLoader)["mine"] == yaml.load(front, yaml.CBaseLoader)["mine"]


@fuzz
@example("nUll", "a\x85b", "a: retry")
@given(PROSE, PROSE, PROSE)
def test_any_text_comes_back_as_that_text_and_forges_nothing(first, second, name):
    entry_file = EntryFile(Entry(id="a", project="site", title=first.strip(), verify=second), Body())
    entry_file.body.write("Facts", first)
    entry_file.body.add_note(NoteItem(name, AT, first))
    entry_file = EntryFile.parse("a", entry_file.render(), "a.md")
    entry_file.entry.why = second
    entry_file.body.write("Proposal", second)
    entry_file.body.add_attempt(AttemptLine("2027-03-01", name, "fruitless", first))
    entry_file.body.add_note(NoteItem("ann", AT, second))
    entry_file = EntryFile.parse("a", entry_file.render(), "a.md")
    assert (entry_file.entry.title, entry_file.entry.verify, entry_file.entry.why) == (first.strip(), second, second)
    stored = [as_stored(first), as_stored(second)]
    assert [entry_file.body.facts, entry_file.body.read("Proposal"), entry_file.body.read("Result")] == [*stored, ""]
    assert [note.text for note in entry_file.body.notes] == stored
    assert [(line.outcome, line.detail) for line in entry_file.body.counted_attempts] == [
        ("fruitless", " ".join(first.split()))
    ]


@fuzz
@given(texts([*"\n\n -#\\x", "\n## ", "Facts", "Notes", "Attempts", "Steps", *FORGERIES[5:]], 16))
def test_appending_to_any_prose_keeps_it_and_adds_one_item(prose):
    before, body = Body(prose), Body(prose)
    body.add_note(note := NoteItem("ann", AT, "one\n\n  two"))
    body.add_attempt(attempt := AttemptLine("2027-03-01", "ann", "fruitless", "three"))
    after = Body(str(body))
    assert (after.notes, after.attempts) == ([*before.notes, note], [*before.attempts, attempt])
    assert after.facts.split() == before.facts.split()


@fuzz
@given(
    damaged(
        [
            '{"verb":"note","id":"a","text":"x","if_version":2}',
            '{"verb":"add","drafts":[{"title":"x","verify":"make x","after":["a"],"locks":["b"],"priority":1}]}',
        ],
        JSON,
    )
)
def test_every_line_of_an_outbox_is_written_or_refused(desk, text):
    if not desk.events():
        desk.token = claim(desk, desk.add("--id", "a"))
    assume('"drafts":[{' in text or '"add"' not in text)  # To add nothing is no event.
    added = [entry["id"] for entry in desk.json("list") if entry["id"] != "a"]
    if added:  # Nor is it one to add what is open already.
        desk.run("decide", "drop", *added)
    (path,) = desk.home.glob("traces/*.jsonl")
    size = path.stat().st_size
    outbox.OutboxReplay(gate_of(desk), Actor("child", "ann", desk.token), "a", ["site"]).run(text.encode())
    assert len(list(trace.lines(path, size))) == sum(bool(line.strip()) for line in text.encode().split(b"\n"))


@fuzz
@given(texts(SHELL, 14))
def test_any_verify_is_judged_and_a_test_before_it_is_never_called_a_mere_look(script):
    assert weakness(script) != ""
    assert "it only runs" not in (weakness(f"true # why\npytest a#b\n{script}") or "")


@fuzz
@given(texts([*"A= \t#\"'\n\0\xa0é$", "export "], 12), texts([*"a= #'$\\é\u2028"]).filter(bool))
def test_a_good_secret_is_loaded_beside_any_other_line(home, other, value):
    home.secrets.write_text(f'{other}\nGOOD="{value}"\n', "utf-8")
    with mock.patch.dict(os.environ):
        unless_bad(secrets.load, home)
        assert os.environ["GOOD"] == value


@fuzz
@given(texts([*"0159.smhdSHK -\n٣²\u017f", "999999"], 8), st.integers(0, 10**10))
def test_a_duration_is_read_or_refused_and_what_is_spelled_reads_back(text, total):
    assert (unless_bad(clock.seconds, text) or 0) >= 0
    assert clock.seconds(clock.format_duration(total)) == total


@fuzz
@given(damaged([AT, "2027-03-01", "0001-01-01T00:00+01:00", "9999-12-31T23:59"], [*"09:-+TZ. ٣"]))
def test_a_time_given_to_the_clock_names_a_night_or_is_refused(text):
    with mock.patch.dict(os.environ, NIGHTDESK_NOW=text):
        if now := unless_bad(clock.now):
            assert re.fullmatch(r"\d{4}-\d\d-\d\d", clock.night_of(now))


@fuzz
@given(damaged([f'{{"type":"recovered","what":"x","v":1,"seq":3,"at":"{AT}","actor":"desk"}}'], JSON), st.binary())
def test_a_line_of_the_trace_is_an_event_or_none(text, noise):
    for line in (text.encode(), noise, text.encode()[:30] + noise):
        trace.header(line)
        if event := trace.decode(line):
            assert trace.decode(msgspec.json.encode(event)) == event


@fuzz
@given(
    damaged(
        [CONFIG, "{projects: [a], page: {port: 1}}\n", "  projects: [a]\n  page:\n", "projects: a\npage:\n  host: |\n"]
    ),
    PROSE,
)
def test_setting_a_key_changes_that_key_or_nothing(home, text, value):
    home.config.write_text(text, "utf-8")
    expected = unless_bad(config.load, home)
    try:
        config_edit.set_key(home, ["page", "host"], value)
    except BadInput:
        assert home.config.read_bytes() == text.encode()
    else:
        expected.page.host = value
        assert config.load(home) == expected
