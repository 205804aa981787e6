"""What the property tests share. FUZZ=20000 in the environment runs each that many times, from a new seed."""

import os
from contextlib import suppress

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from fleet.errors import BadInput

_LONG = int(os.environ.get("FUZZ", 0))

fuzz = settings(
    derandomize=not _LONG, database=None, deadline=None, max_examples=_LONG or 60, suppress_health_check=HealthCheck
)

YAML = [
    *"\n\n\t :-?,[]{}#&*!|>'\"%@`\\~0\0\x1b\x85\xa0\u2028\ufeff\U0001f600",
    *("\n  ", "\n- ", ": ", "- ", "? ", " #", "&a ", "*a", "<<: ", "!!int ", "!%ff ", "|+\n", "\n---\n", "\n...\n"),
    *("null", "no", "-1", "1e999", "9" * 30, "23:30", "²", "٣", '"\\ud800"', "9999-12-31T23:59:59-12:00"),
]


def texts(pieces, size=10):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


def damaged(samples, pieces=YAML):
    """One of `samples`, with a few stretches replaced."""

    def damage(text, edits):
        for place, length, new in edits:
            at = place % (len(text) + 1)
            text = text[:at] + new + text[at + length :]
        return text

    places = st.sampled_from(range(max(map(len, samples)) + 1))
    edits = st.lists(st.tuples(places, st.sampled_from([0, 0, 1, 3, 12]), texts(pieces, 3)), max_size=3)
    return st.builds(damage, st.sampled_from(samples), edits)


def unless_bad(read, *args):
    with suppress(BadInput):
        return read(*args)
