"""Each parser on its sample, changed at random. FUZZ=5000 makes a long run of it."""

import os
import re
from codecs import BOM_UTF8
from contextlib import suppress
from random import Random

import pytest
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st

from lenses.advisory.formats import FORMATS as LOCKS
from lenses.dead_path.configs.formats import FORMATS, format_of
from tests.lenses.fuzz.parsers import PARSERS, config, lock
from tests.lenses.fuzz.samples import ODD

EXAMPLES = int(os.environ.get("FUZZ", 15))
_TOKEN = re.compile(r"\w+|\s+|.")
_VALUE = re.compile(r"""\[[^][]*\]|\{[^{}]*\}|"[^"\n]*"|'[^'\n]*'|(?<=[:=] )[\w./-].*|[\w./-]+""")
_PARTS = (_TOKEN, _VALUE, re.compile(r".*\n?"))


def changed(sample):
    """The sample, with a few of its tokens, values or lines replaced by scraps of grammar or by others of its own."""
    scraps = [*sample.scraps, *ODD]

    def change(edits):
        text = sample.text
        for edit in edits:
            dice = Random(edit)
            if parts := list(dice.choice(_PARTS).finditer(text)):
                old = dice.choice(parts)
                new = (
                    dice.choice(parts)[0]
                    if dice.random() < 0.25
                    else "".join(dice.choices(scraps, k=dice.randrange(3)))
                )
                text = text[: dice.choice(old.span())] + new + text[old.end() :]
        return os.fsencode(text)

    return st.lists(st.integers(0, 1 << 24), min_size=1, max_size=4).map(change)


@pytest.mark.parametrize("name", PARSERS)
def test_any_bytes_give_a_sound_answer_or_the_declared_error(name):
    parser = PARSERS[name]

    @settings(max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(changed(parser.sample))
    def holds(data):
        note(repr(data))
        with suppress(*parser.raises):
            parser.read(parser.file, data)

    holds()


@pytest.mark.parametrize("name", sorted(PARSERS.keys() - {"osv"}))
def test_a_byte_order_mark_and_crlf_change_no_answer(name):
    file, sample, read, _ = PARSERS[name]
    clean = sample.text.encode()
    assert read(file, clean)
    assert read(file, BOM_UTF8 + clean.replace(b"\n", b"\r\n")) == read(file, clean)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("rst", b".. image:: logo.png#"),
        ("rst", b".. image:: a.png :doc:`\nb <b>` :doc:`c`"),
        ("markdown", b"[b](\x0cc.md)"),
        ("requirements", b"urllib3====\n"),
        ("gitignore", b"*[[co]\n"),
        ("nox", b"@session\ndef a(s): s.run('pytest', '\\ud800')"),
        ("nox", b"@session(name=[])\ndef a(s): pass"),
        ("npm scripts", b'{"scripts": {"test": "pytest \\ud800"}}'),
        ("package.json paths", b'{"workspaces": ["\\ud800/*"]}'),
        ("dependabot", b"updates: !!bool x"),
    ],
)
def test_awkward_bytes(name, data):
    with suppress(*PARSERS[name].raises):
        PARSERS[name].read(PARSERS[name].file, data)


@pytest.mark.parametrize("line", [b'--8<-- "a.md"\n', b"```{include} a.md\n```\n"])
def test_an_include_right_after_a_byte_order_mark_is_seen(line):
    assert [written for written, _, _ in PARSERS["markdown"].read("a.md", BOM_UTF8 + line)[0]] == ["a.md"]


def test_a_stray_literal_mark_in_rst_hides_nothing_past_its_paragraph():
    found, _ = PARSERS["rst"].read("a.rst", b"One `` alone.\n\n`a <a.rst>`_ and ``:doc:`code```.\n")
    assert [written for written, _, _ in found] == ["a.rst"]


def test_the_table_has_every_registered_format():
    assert {format_of(each.file) for each in PARSERS.values() if each.read is config} == set(FORMATS)
    assert {each.file.removesuffix(".txt") for each in PARSERS.values() if each.read is lock} == set(LOCKS)


def test_each_version_of_a_package_has_its_own_line():
    file, sample, read, _ = PARSERS["uv.lock"]
    assert [line for _, _, line, _ in read(file, sample.text.encode())] == [3, 9]
