"""Files as people save and type them give the clean file's result, or a message with the cause and the line."""

import os
import re
import textwrap
from datetime import datetime
from unittest import mock

import msgspec
import pytest

from fleet.config import secrets
from fleet.errors import BadInput
from fleet.home import Home
from fleet.yaml.typed import YamlDocument
from gate.model.entry_file import EntryFile
from gate.rules.rule import Rule
from nightdesk.api import drafts
from nightdesk.runtime import config
from tests.formats.input.samples import BATCH, CONFIG, FRONT, RULE, entry
from tests.gate.helpers import refused

CLEAN = {"config": CONFIG, "entry": entry(), "batch": BATCH, "rule": RULE}
SAVED = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no final newline": str.rstrip,
}
TYPED = {
    "tab after the colon": lambda text: text.replace(": ", ":\t"),
    "keys in capitals": lambda text: re.sub(r"\w+(?=: )", lambda key: key[0].upper().replace("_", "-"), text),
    "choices in capitals": lambda text: re.sub("claude|true|false|snooze", lambda word: word[0].upper(), text),
    "yes and no": lambda text: text.replace("true", "Yes").replace("false", "no"),
    "quoted numbers": lambda text: re.sub(r": (\d+)\n", r': "0\1"\n', text),
    "a bare time": lambda text: text.replace('"23:30"', "23:30"),
    "lists without brackets": lambda text: re.sub(r"[][]", "", text),
    "comments": lambda text: re.sub(r"(: .*)", r"\1 # why", text),
}


@pytest.fixture
def read(tmp_path):
    def read(kind, text):
        data = text if isinstance(text, bytes) else text.encode()
        if kind == "entry":
            entry_file = EntryFile.parse("a", data, "a.md")
            return entry_file.entry, entry_file.body.facts
        (path := tmp_path / "config.yaml").write_bytes(data)
        if kind == "rule":
            return YamlDocument(config.read(Home(tmp_path)), "a.yaml").read(Rule)
        return config.load(Home(tmp_path)) if kind == "config" else drafts.read(str(path))[0]

    return read


@pytest.mark.parametrize("way", SAVED | TYPED)
def test_each_way_of_writing_gives_the_clean_files_result(read, way):
    change = (SAVED | TYPED)[way]
    assert any(change(text) != text for text in CLEAN.values())
    for kind, text in CLEAN.items():
        assert read(kind, change(text)) == read(kind, text), kind


@pytest.mark.parametrize("way", SAVED)
def test_secrets_are_read_however_they_were_saved(tmp_path, way):
    (tmp_path / "secrets.env").write_bytes(SAVED[way]('# mine\nexport\tA\t= café  # why\nB="b b"\n').encode())
    with mock.patch.dict(os.environ):
        secrets.load(Home(tmp_path))
        assert (os.environ["A"], os.environ["B"]) == ("café", "b b")


def test_anchors_and_merges_are_expanded(read):
    shared = CONFIG.replace("  night:\n", "  night: &a\n").replace("day:\n    agent: claude", "day:\n    <<: *a")
    assert read("config", shared) == read("config", CONFIG)
    first, second = read("batch", BATCH.replace("- project", "- &a\n  project", 1) + "  <<: *a\n")
    assert (second.title, second.locks) == ("Another", first.locks)


@pytest.mark.parametrize("value", ["no", "23:30", "3.10", "0123", "1e3", "2027-01-31", "a:b", "C# 12", "it's"])
def test_a_value_stays_text_where_text_goes(read, value):
    assert read("entry", entry(FRONT.replace("Fix the café", value)))[0].title == value
    assert read("batch", f"title: {value}")[0].title == value
    assert read("config", CONFIG.replace("site", value)).projects[0].name == value


@pytest.mark.parametrize("value", ["Fix bug #12", "Café #12: it's slow", "Sort the #includes", 'grep "a #1" log'])
@pytest.mark.parametrize("comment", ["", " # why", "  #why"])
def test_a_sentence_or_a_command_goes_on_past_a_hash_that_starts_a_word(read, value, comment):
    assert read("entry", entry(FRONT.replace("Fix the café", value + comment)))[0].title == value
    assert read("batch", f"title: a\nVerify: {value}{comment}")[0].verify == value
    assert read("config", CONFIG.replace("make test", value + comment)).projects[0].check == value


def test_an_old_value_may_stay_behind_as_a_comment(read):
    assert read("config", CONFIG.replace("20m", "20m #30m").replace("site", "site #2")) == read("config", CONFIG)


def test_a_list_without_brackets_is_split_at_its_commas_but_an_argument_or_a_url_is_not(read):
    assert read("entry", entry(FRONT.replace("[src]", "src,docs, lib,")))[0].locks == ["src", "docs", "lib"]
    settings = read("config", CONFIG.replace("timeout: 20m", "args: --tools=a,b") + "notify: mailto://h?to=a,b\n")
    assert (settings.workers["day"].args, settings.notify) == (["--tools=a,b"], ["mailto://h?to=a,b"])


@pytest.mark.parametrize(("typed", "hour"), [("2027-01-31", 0), ("2027-01-31 09:00", 9)])
def test_a_date_or_a_time_without_a_zone_is_local(read, typed, hour):
    assert read("entry", entry(f"{FRONT}created: {typed}\n"))[0].created == datetime(2027, 1, 31, hour).astimezone()


def test_names_that_differ_only_in_case_are_two(read):
    assert len(read("config", "projects: []\nbudgets: {README.md: 1kB, readme.md: 2kB}").budgets) == 2


def test_json_keeps_the_characters_that_yaml_reads_otherwise(read):
    title = "a\x85\u2028\x7f\\ud83d\\ude00"
    text = msgspec.json.encode([{"title": title + "@"}]).replace(b"@", rb"\ud83d\ude00")
    assert read("batch", text)[0].title == title + "\U0001f600"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (": Fix: the café", "put quotes around a value that holds ': '"),
        (": [WIP] café", "starts with a quote, [ or {"),
        (": [WIP]", "quote a value that starts with ["),
        (': "Big" café', "starts with a quote, [ or {"),
        (": 'tis the café", "close the quote that opens here"),
        (": [a, b", "the closing bracket"),
        (": *nix", "starts with *"),
        (": > 5 cafés", "starts with > or |"),
        (": - a", "starts with a dash"),
        (": `café`", "starts with @, ` or %"),
        (": ! grep a", "starts with !"),
        (': "C:\\Users"', "a backslash stands for itself"),
        (": \x1b[1mcafé", "unprintable character U+001B"),
        (":café", "a space after it"),
        (":\xa0café", "no-break space"),
    ],
)
def test_a_value_that_yaml_would_misread_is_refused_by_its_line(read, typed, cause):
    for kind, key, line in (("entry", "title", 3), ("batch", "title", 2), ("config", "check", 4)):
        with pytest.raises(BadInput, match=f":{line}: .*{re.escape(cause)}"):
            read(kind, re.sub(f"{key}: .*", lambda _, key=key: key + typed, CLEAN[kind], count=1))


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("config", textwrap.indent(CONFIG, "\t"), ":1: .*not tabs"),
        ("config", f"```yaml\n{CONFIG}```", ":1: .*code fence"),
        ("config", f"---\n{CONFIG}---\n", ":19: .*delete this `---`"),
        ("config", CONFIG.encode("utf-16"), ":1: .*save the file as UTF-8"),
        ("config", CONFIG.encode("ascii", "ignore").decode().encode("utf-16-le"), ":1: .*save the file as UTF-8"),
        ("config", CONFIG.replace("agent: claude", "command: fix.sh --fast"), ":10: .*list its words"),
        ("config", CONFIG.replace("timeout: 20m", "classes: [Dead_Path]"), ":11: .*did you mean 'dead-path'"),
        ("config", CONFIG.replace("day:", "'owner: retry':"), ":13: .*a worker cannot be called"),
        ("config", f"{CONFIG}novelty: {{a: 1}}\nformat: 2\nsandbox: new\n", ":19: format: 2 is newer .*upgrade"),
        ("entry", entry("Format: 2\nstate: parked\ntitle: [new]\n"), ":2: format: 2 is newer .*upgrade"),
        ("entry", entry(f"<<<<<<< HEAD\n{FRONT}=======\n"), ":2: .*merge conflict"),
        ("batch", '// mine\n[\n{\n"title": "a"}]', ":1: .*a comment starts with #"),
        ("entry", entry(FRONT.replace("[src]", "[../src]")), ":5: locks: '../src' is not a path inside"),
        ("entry", entry(FRONT.replace("Fix the café", "' '")), ":3: title: the title is empty"),
        ("entry", entry(f"{FRONT}snoozed: 9999-12-31T23:00:00-12:00\n"), ":8: snoozed: .*too far"),
        ("entry", entry(""), ":1: its front matter is empty"),
        ("entry", entry().encode("cp1252"), ":3: .*save the file as UTF-8"),
        ("batch", '{"title": "a"}\n{"title": "b"}\n', ":2: .*need a list around them"),
        ("batch", '[\n// mine\n{"title": "a"}]', ":1: .*2 lines further down; a comment starts with #"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_mistake_is_refused_by_its_line_and_its_cause(read, kind, text, message):
    with pytest.raises(BadInput, match=message):
        read(kind, text)


@pytest.mark.parametrize(("typed", "cause"), [("project: Site", "did you mean 'site'"), ("id: B", "is not an id")])
def test_an_entry_of_a_batch_that_the_gate_refuses_is_named_by_its_line(desk, typed, cause):
    batch = f"{BATCH}- title: x\n  verify: make\n  {typed}\n"
    message = refused(desk, "add", "--project", "site", "--from", "-", stdin=batch, status=2)
    assert "stdin:10: " in message
    assert cause in message
