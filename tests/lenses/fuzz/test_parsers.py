"""Each parser on its sample, changed at random. FUZZ_EXAMPLES=5000 makes a long run of it."""

import os
import re
from codecs import BOM_UTF8
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lenses.advisory.formats import FORMATS as LOCKS
from lenses.dead_path.configs.formats import FORMATS, format_of
from tests.lenses.fuzz.parsers import PARSERS, config, lock
from tests.lenses.fuzz.samples import ODD

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 20))
_TOKEN = re.compile(r"\w+|\s+|.")
_VALUE = re.compile(r"""\[[^][]*\]|\{[^{}]*\}|"[^"\n]*"|'[^'\n]*'|(?<=[:=] )[\w./-].*|[\w./-]+""")


@st.composite
def changed(draw, sample):
    """The sample, with a few of its tokens, values or lines replaced by scraps of grammar or by others of its own."""
    text, scraps = sample.text, st.lists(st.sampled_from([*sample.scraps, *ODD]), max_size=3).map("".join)
    for pattern in draw(st.lists(st.sampled_from([_TOKEN, _VALUE, re.compile(r".*\n?")]), min_size=1, max_size=4)):
        if parts := list(pattern.finditer(text)):
            part = draw(st.sampled_from(parts))
            start = draw(st.sampled_from([part.start(), part.end()]))
            text = text[:start] + draw(scraps | st.sampled_from(parts).map(lambda other: other[0])) + text[part.end() :]
    return os.fsencode(text)


@pytest.mark.parametrize("name", PARSERS)
def test_any_bytes_give_a_sound_answer_or_the_declared_error(name):
    parser = PARSERS[name]

    @settings(max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(changed(parser.sample))
    def holds(data):
        with suppress(*parser.raises):
            parser.read(parser.file, data)

    holds()


@pytest.mark.parametrize("name", sorted(PARSERS.keys() - {"osv"}))
def test_a_byte_order_mark_and_crlf_change_no_answer(name):
    file, sample, read, _ = PARSERS[name]
    clean = sample.text.encode()
    assert read(file, clean)
    assert read(file, BOM_UTF8 + clean.replace(b"\n", b"\r\n")) == read(file, clean)


def test_the_table_has_every_registered_format():
    assert {format_of(each.file) for each in PARSERS.values() if each.read is config} == set(FORMATS)
    assert {each.file.removesuffix(".txt") for each in PARSERS.values() if each.read is lock} == set(LOCKS)


def test_each_version_of_a_package_has_its_own_line():
    file, sample, read, _ = PARSERS["uv.lock"]
    assert [line for _, _, line, _ in read(file, sample.text.encode())] == [3, 9]
