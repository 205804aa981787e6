import pytest

from drain.reviews import forge_escape


@pytest.mark.parametrize(
    ("words", "trigger"),
    [
        ("ask @alice and `@org/team", ["@alice", "@org"]),
        ("Fixes #12, other/repo#3", ["#12", "#3"]),
        ("closes GH-12, gl-3 and PROJ-7", ["GH-12", "gl-3", "PROJ-7"]),
        ('see !4 &5 %6 $7 ~"bug" [issue:8]', ["!4", "&5", "%6", "$7", '~"', "[issue:"]),
        ("fixes https://host/o/r/-/issues/9 and /pull/2", ["/issues/9", "/pull/2"]),
        ("&#64;alice &commat;bob", ["&#64;", "&commat;"]),
        ("a\n/merge\r/close\n  /approve", ["\n/", "\r/", " /"]),
        ("[skip ci] [CI SKIP]\nskip-checks: true", ["[skip ci]", "[CI SKIP]", "skip-checks:"]),
        ("Co-authored-by: A <a@example.invalid>", ["authored-by:"]),
    ],
)
def test_what_a_forge_would_act_on_is_split_and_reads_the_same(words, trigger):
    text = forge_escape.escape_text(words)
    assert [each for each in trigger if each in text] == []
    assert text.replace("\u200b", "").splitlines() == words.splitlines()


def test_ordinary_text_is_left_as_it_is():
    words = "README.md: [guide](docs/guide.md#start) is dead! 100% of a & b"
    assert forge_escape.escape_text(words) == words


def test_a_branch_name_spells_no_reference():
    assert forge_escape.escape_branch("nightdesk/t0001-fixes-gh-12-high-5") == "nightdesk/t0001-fixes-gh12-high-5"
