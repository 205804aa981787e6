import os

import pytest

from fleet.errors import BadInput
from fleet.home import Home
from nightdesk.runtime import config


@pytest.fixture
def load(desk, monkeypatch):
    monkeypatch.setattr(os, "environ", {"SET": "by the shell"})

    def load(text):
        (desk.home / "secrets.env").write_bytes(text.encode())
        config.load(Home(desk.home))
        return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}

    return load


def test_the_file_is_read_as_people_write_it(load):
    text = "\ufeff# keys\r\n\r\nexport A=a#1=$B # mine\r\nB = \"b # 2\"\r\nC='c'\r\nD= # later\r\nSET=by the file"
    assert load(text) == {"A": "a#1=$B", "B": "b # 2", "C": "c", "SET": "by the shell"}


def test_a_bad_line_is_named_but_not_shown_and_the_others_count(load):
    with pytest.raises(BadInput, match=r"secrets\.env:1: this line is not NAME=value$"):
        load("made-up-token\nA=a\n")
    assert os.environ["A"] == "a"
