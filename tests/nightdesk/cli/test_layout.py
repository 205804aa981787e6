import pytest
from rich.cells import cell_len

from nightdesk.cli import layout
from nightdesk.cli.common import table


@pytest.fixture
def narrow(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")


def test_a_table_aligns_by_what_the_terminal_shows():
    rows = [["日本語", "end"], ["site", "end"], ["cafe\u0301", "end"], ["a\x1b", "end"]]
    assert table(rows).splitlines() == ["日本語  end", "site    end", "cafe\u0301    end", "a\\x1b   end"]


def test_a_table_keeps_each_row_on_one_line():
    assert table([["a\nb", "c\td"], ["long one", ""]]) == "a b       c d\nlong one"


def test_wrapped_text_hangs_from_its_prefix_and_loses_nothing(narrow):
    text = "[bold]x[/] :smile: " + "日本語" * 20 + " and a few more words after that"
    first, *others = lines = layout.wrap(text, "  - ").splitlines()
    assert first == "  - [bold]x[/] :smile:"
    assert all(line.startswith("    ") for line in others)
    assert max(map(cell_len, lines)) == 40
    assert "".join("".join(lines).split()) == "-" + "".join(text.split())


def test_wrapped_text_past_its_last_line_ends_in_an_ellipsis(narrow):
    lines = layout.wrap("word " * 100, max_lines=2).splitlines()
    assert len(lines) == 2 and lines[1].endswith("…") and cell_len(lines[1]) <= 40
