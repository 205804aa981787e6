"""Past each limit comes a refusal, from a process with little memory and time. Just inside it, all works.

THOROUGH=1 in the environment adds the cases that take many seconds.
"""

import os
import re
import subprocess
import sys

import pytest

from drain.results import records
from drain.workspace import diffs as saved_diffs
from fleet.config import secrets
from fleet.errors import BadInput
from fleet.home import MAX_CONFIG_BYTES
from fleet.process import runner
from fleet.secrets import in_files
from fleet.secrets.extract import MOST_SECRETS
from fleet.shell import grammar, parser
from fleet.yaml import typed
from fleet.yaml.typed import MAX_CHARACTERS, MAX_DEPTH, MAX_VALUES, YamlDocument
from gate.model import attempts, body, entry_file
from gate.rules import rule_files
from gate.storage import store
from gate.verbs import outbox
from gate.verbs.adding import MAX_BATCH, MAX_TEXT, MAX_TITLE
from lenses.custom import plugin, running
from lenses.dead_path import skipping
from lenses.readers import blobs, limits
from lenses.readers.patterns import MAX_PATTERNS, MAX_WILDCARDS
from nightdesk.api import diffs, drafts
from tests.formats.input.samples import RULE
from tests.gate.helpers import PLAIN, claim, ids, queue, refused, write
from tests.paths import ROOT

full_size = pytest.mark.skipif(not os.environ.get("THOROUGH"), reason="set THOROUGH=1")
FROM = "add --project site --from"
IDEA = "- {title: a, proposal: true}\n"
TABLE = {
    "`config.yaml`": [MAX_CONFIG_BYTES],
    "`secrets.env`": [secrets.MAX_BYTES],
    "a rule's file": [rule_files.MAX_BYTES],
    "an entry's file": [entry_file.MAX_BYTES],
    "an entry that is added, edited or written on": [store.MAX_GROWN_BYTES],
    "a title, in `add` or `edit`": [MAX_TITLE],
    "a note, proposal, reason or `verify`": [MAX_TEXT],
    "the file or stdin of `add --from`": [drafts.MAX_BYTES],
    "entries in one `add`": [MAX_BATCH],
    "YAML nesting, and merges of merges": [MAX_DEPTH],
    "keys and values in one YAML text, with aliases expanded": [MAX_VALUES],
    "the same, by the text's size": [typed.SPARE_VALUES, typed.VALUES_PER_CHARACTER],
    "the length of those keys and values": [MAX_CHARACTERS],
    "a child's outbox, in one try": [outbox.MAX_LINES, outbox.MAX_BYTES],
    "output of a child, `setup`, `verify`, `check` or repair": [runner.MAX_OUTPUT_BYTES],
    "one runner's test results": [records.MAX_BYTES, records.MAX_FILES, records.MAX_CASES],
    "a try's lists of tests, files and flags": [attempts.MOST_VALUES],
    "such evidence in one entry": [body.MOST_EVIDENCE],
    "the search for [secrets](secrets.md) in a file that a program may read": [in_files.MAX_FILE_BYTES, MOST_SECRETS],
    "the same, in a folder": [in_files.MAX_NAMES, in_files.MAX_FILES, in_files.MAX_FOLDER_BYTES],
    "a failed try's saved diff": [saved_diffs.MAX_BYTES],
    "what `diff` prints": [diffs.MAX_BYTES],
}
SCAN = {
    "any file that a lens reads, lock files included": [blobs.MAX_BYTES],
    "a Markdown or reStructuredText file that has to be parsed": [limits.MAX_DOCUMENT_BYTES],
    "a config, manifest, workflow, build file, script or `.gitignore`": [limits.MAX_CONFIG_BYTES],
    "a Renovate config, or lefthook's JSON": [limits.MAX_JSON5_BYTES],
    "one shell script": [grammar.MAX_CHARS, grammar.MAX_PIPES, parser.MAX_DEPTH, grammar.MAX_SECONDS],
    "nesting of YAML, and of a config's JSON or TOML": [MAX_DEPTH],
    "a path in a document or config": [limits.MAX_PATH_CHARS],
    "absent paths in one file": [skipping.MAX_ABSENT],
    "wildcards in an ignore pattern; patterns of one file that could fit one path": [MAX_WILDCARDS, MAX_PATTERNS],
    "steps through one script, Makefile, justfile, noxfile or CI file; lines of a requirements file": [
        limits.MAX_STEPS
    ],
    "what variables add to one value": [limits.MAX_GROWTH_CHARS],
    "processor time for one pass over one file": [limits.SECONDS, limits.SECONDS_PER_MB],
    "a command lens": [running.MAX_OUTPUT_BYTES],
    "a Python lens": [plugin.TIMEOUT_S],
}


def capped(desk, line, megabytes=400, seconds=10):
    """A shell line in which `nightdesk` has only so much memory and CPU time."""
    memory = f"ulimit -v {megabytes << 10};" if sys.platform == "linux" else ""
    script = f'nightdesk() ({memory} ulimit -t {seconds}; exec "$0" -P -m nightdesk "$@"); {line}'
    env = os.environ | desk.env()
    return subprocess.run(["sh", "-c", script, sys.executable], cwd=desk.home, env=env, capture_output=True, text=True)


def padded(text, size):
    return text + "#" * (size - len(text.encode()))


def with_key(line):
    return PLAIN.replace("title", f"{line}\ntitle")


def merges(levels, width):
    """Front matter whose last mapping merges all the others."""
    lines = [f"m{n + 1}: &m{n + 1} {{<<: [{', '.join([f'*m{n}'] * width)}]}}" for n in range(levels - 1)]
    return with_key("\n".join(["m0: &m0 {priority: 1}", *lines, f"<<: *m{levels - 1}"]))


def documented(section):
    """The numbers in each row of that section's table."""
    text = (ROOT / "docs/limits.md").read_text().partition(f"# {section}\n")[2]
    units = {"": 1, " KiB": 1 << 10, " MiB": 1 << 20, " MB": 10**6, " minutes": 60}
    number = rf"(\d[\d,]*)({'|'.join(reversed(units))})"
    return {
        what: [int(digits.replace(",", "")) * units[unit] for digits, unit in re.findall(number, limit)]
        for what, limit in re.findall(r"(?m)^\| ([^|]+) \| ([^|]*\d[^|]*) \|", text.partition("\n## ")[0])
    }


def test_the_documented_numbers_are_the_codes():
    assert documented("Limits") == TABLE


def test_the_documented_sizes_and_times_of_a_scan_are_the_codes():
    rows = documented("Scanned repositories")
    assert {what: rows[what] for what in SCAN} == SCAN


@pytest.mark.parametrize(
    ("line", "status", "limit"),
    [
        (f"nightdesk {FROM} /dev/zero", 2, drafts.MAX_BYTES),
        (f"yes | nightdesk {FROM} -", 2, drafts.MAX_BYTES),
        ("nightdesk note a - < /dev/zero", 3, MAX_TEXT),
    ],
)
def test_endless_input_is_refused(desk, line, status, limit):
    ran = capped(desk, line)
    assert (ran.returncode, f"limit of {limit:,}" in ran.stderr) == (status, True), ran.stderr


@pytest.mark.parametrize(
    ("name", "command", "limit"),
    [
        ("config.yaml", "scan", MAX_CONFIG_BYTES),
        ("secrets.env", "scan", secrets.MAX_BYTES),
        ("rules/a.yaml", "rules", rule_files.MAX_BYTES),
        ("queue/a.md", "list", entry_file.MAX_BYTES),
    ],
)
def test_a_huge_file_is_refused_unread(desk, name, command, limit):
    (path := desk.home / name).parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(1 << 33)
    ran = capped(desk, f"nightdesk {command}")
    path.unlink()
    assert f"{name}: larger than the limit of {limit:,} bytes" in ran.stdout + ran.stderr


SLOW = ("values", "entries")
BOMBS = {
    "nesting": (lambda: "[" * 1_000_000, 2, MAX_DEPTH),
    "aliases of long text": (
        lambda: f"- &a {{title: a, facts: {'x' * 1_000_000}}}\n" + "- *a\n" * 9999,
        2,
        MAX_CHARACTERS,
    ),
    "a list without brackets": (lambda: "title: a\nlocks: " + "a, " * MAX_VALUES + "a", 2, MAX_VALUES),
    "values": (lambda: "[" + "a," * 16_000_000 + "]", 2, MAX_VALUES),
    "entries": (lambda: IDEA * (MAX_BATCH + 1), 3, MAX_BATCH),
}


@pytest.mark.parametrize("bomb", [pytest.param(name, marks=[full_size] * (name in SLOW)) for name in BOMBS])
def test_a_batch_past_a_limit_is_refused(desk, bomb):
    text, status, limit = BOMBS[bomb]
    (desk.home / "batch").write_text(text())
    ran = capped(desk, f"nightdesk {FROM} batch", seconds=20)
    assert (ran.returncode, f"{limit:,}" in ran.stderr, queue(desk)) == (status, True, {}), ran.stderr


def test_entries_past_a_limit_are_named_and_those_just_inside_are_written(desk):
    write(desk, "bomb", merges(20, 9))
    write(desk, "chain", merges(MAX_DEPTH + 1, 1))
    write(desk, "chain-ok", merges(MAX_DEPTH, 1))
    write(desk, "deep", with_key(f"mine: {'[' * MAX_DEPTH}{']' * MAX_DEPTH}"))
    write(desk, "deep-ok", with_key(f"mine: &a {'[' * (MAX_DEPTH - 1)}*a{']' * (MAX_DEPTH - 1)}"))
    write(desk, "full", padded(PLAIN, entry_file.MAX_BYTES))
    write(desk, "full-ok", padded(PLAIN, entry_file.MAX_BYTES - 1000))
    causes = ["bomb.* aliases expanded", "chain.* merges nested deeper", "deep.* nested deeper", "full.* would take it"]
    assert re.search(".*\n.*".join(causes), capped(desk, "nightdesk list").stderr)
    assert ids(desk) == ["chain-ok", "deep-ok", "full-ok"]


def test_writing_on_an_entry_stops_while_it_can_still_be_worked_and_closed(desk):
    write(desk, "a", padded(PLAIN, store.MAX_GROWN_BYTES - MAX_TEXT - 1000))
    desk.run("note", "a", "-", stdin="x" * MAX_TEXT)
    for verb in ("note", "escalate"):
        assert f"limit of {store.MAX_GROWN_BYTES:,}" in refused(desk, verb, "a", "x" * 3000)
    desk.run("release", "a", "--token", claim(desk, "a"))
    desk.run("decide", "drop", "a")


def test_texts_may_be_as_long_as_their_limits_and_no_longer(desk):
    longest = "\U0001f600" * MAX_TEXT
    desk.add("--id", "a", "--weak-verify", title="t" * MAX_TITLE, verify="v" * MAX_TEXT)
    desk.run("note", "a", "-", stdin=f"\ufeff{longest}".encode())
    assert desk.show("a")["notes"][0]["text"] == longest
    assert f"limit of {MAX_TEXT:,}" in refused(desk, "note", "a", "x" * (MAX_TEXT + 1))
    assert f"limit of {MAX_TEXT:,}" in refused(desk, "edit", "a", "--verify", "v" * (MAX_TEXT + 1))
    assert f"limit of {MAX_TITLE:,}" in refused(desk, "edit", "a", "--title", "t" * (MAX_TITLE + 1))


def test_files_may_be_as_large_as_their_limits(desk):
    (desk.home / "rules").mkdir()
    (desk.home / "rules/big.yaml").write_text(padded(RULE, rule_files.MAX_BYTES), "utf-8")
    (desk.home / "secrets.env").write_text("A=" + " " * (secrets.MAX_BYTES - 3) + "#")
    (path := desk.home / "config.yaml").write_text(padded(path.read_text(), MAX_CONFIG_BYTES))
    assert [rule["id"] for rule in desk.json("rules")["active"]] == ["big"]
    assert desk.add()


def test_aliases_may_expand_to_their_limit_and_no_further():
    def expanded(aliases):
        text = "[&a [" + "a," * 200 + "]" + ",*a" * aliases + "]"
        spare = typed.SPARE_VALUES + typed.VALUES_PER_CHARACTER * len(text) - (1 + 201 * (aliases + 1))
        return spare, YamlDocument(text, "file")

    most = next(aliases for aliases in range(70, 100) if expanded(aliases + 1)[0] < 0)
    assert len(expanded(most)[1].read(list[list[str]])) == most + 1
    with pytest.raises(BadInput, match="aliases expanded"):
        expanded(most + 1)[1].read(list[list[str]])


@pytest.mark.parametrize("posted", [b"{}\n" * (outbox.MAX_LINES - 1), b"x" * (outbox.MAX_BYTES - 37) + b"\n"], ids=len)
def test_a_child_is_told_at_once_that_its_outbox_is_full(desk, posted):
    (path := desk.home / "outbox").write_bytes(posted)
    desk.run("note", "a", "x", NIGHTDESK_OUTBOX=str(path))
    full = path.read_bytes()
    assert "it was not posted" in desk.run("note", "a", "x", status=3, NIGHTDESK_OUTBOX=str(path)).stderr
    assert path.read_bytes() == full


@full_size
@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (lambda: padded(IDEA, drafts.MAX_BYTES), 1),
        (lambda: IDEA * MAX_BATCH, MAX_BATCH),
        (lambda: f"- {{title: a, proposal: true, locks: [{'a,' * (MAX_VALUES // 2 - 8)}]}}\n" * 2, 2),
        (
            lambda: f"- &a {{title: a, proposal: true, facts: {'x' * (MAX_CHARACTERS // 50 - 30)}}}\n" + "- *a\n" * 49,
            50,
        ),
    ],
    ids=["bytes", "entries", "values", "characters"],
)
def test_a_batch_just_inside_a_limit_is_added(desk, text, entries):
    (desk.home / "batch").write_text(text())
    ran = capped(desk, f"nightdesk {FROM} batch", megabytes=1500, seconds=300)
    assert (ran.stderr, len(ran.stdout.split())) == ("", entries)
