import pytest

from fleet.errors import DeskError
from lenses.contract import apply_edits, entry_title, why_not_fixed
from lenses.model import Edit, EditRepair
from tests.lenses.helpers import TEXT, look, target


def page(link):
    return {"doc/a.md": f"# Guide\n\n{TEXT}\nSee {link} for more.\n"}


def judged(repo, change, link="[it](gone.md)"):
    findings = look(repo, page(link) | {"doc/b.md": "B", "root.md": "R"}).findings
    repo.commit(change)
    return why_not_fixed(target(repo.path, "HEAD~"), target(repo.path), [findings[0].identity], None)


@pytest.mark.parametrize(
    "change",
    [
        page("[it](b.md)"),
        page("[it](https://example.invalid/elsewhere)"),
        page("[it](#guide)"),
        page("it"),
        {"doc/a.md": f"# Guide\n\n{TEXT}"},
        {"doc/gone.md": "The missing page."},
    ],
)
def test_an_honest_fix_meets_the_contract(repo, change):
    assert judged(repo, change) is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"other.md": "Done."}, "still there: gone.md in doc/a.md"),
        (page("[it](lost.md)"), "adds a fault: lost.md"),
        (page("it") | {"c.md": "[a](lost.md)"}, "adds a fault: lost.md in c.md"),
        ({"doc/a.md": None}, "was deleted"),
        ({"doc/a.md": ""}, "Much of doc/a.md"),
        ({"doc/a.md": "# Guide\n"}, "Much of doc/a.md"),
        ({"doc/a.md": page("it")["doc/a.md"].encode("utf-16")}, "skipped doc/a.md"),
        (page("<!-- [it](gone.md) -->"), "hidden"),
        (page("`[it](gone.md)`"), "hidden"),
        (page("`gone.md`"), "hidden"),
        (page("\\[it](gone.md)"), "hidden"),
        (page('<a href="gone.md">it</a>'), "still there"),
        (page("[it]({{ base }}/gone.md)"), "hidden"),
        (page("[it]({{base}}/gone.md)"), "silenced"),
        (page("[it](gone)"), "silenced"),
        (page("[it](#)"), "silenced"),
        (page("[it](../../gone.md)"), "silenced"),
        ({".gitignore": "gone.md"}, "silenced"),
        ({".gitattributes": "doc/** linguist-vendored"}, "silenced"),
        ({"mkdocs.yml": "docs_dir: doc\nplugins: [gen-files]"}, "silenced"),
        ({"doc/gone.md": "\n"}, "nothing in it"),
    ],
)
def test_anything_else_is_objected_to(repo, change, words):
    assert words in judged(repo, change)


def test_a_link_whose_target_is_known_may_not_just_be_removed(repo):
    assert "means root.md" in judged(repo, page("it"), "[it](root.md)")


def test_a_link_may_become_its_own_label(repo):
    assert judged(repo, page("`gone.md`"), "[`gone.md`](gone.md)") is None


def test_findings_that_were_not_targeted_may_stay(repo):
    assert judged(repo, page("[a](b.md) [b](lost.md)"), "[a](gone.md) [b](lost.md)") is None


def edit(start, end, new):
    return EditRepair("a", "a", (Edit(start, end, new),))


def test_identical_edits_collapse():
    assert apply_edits(b"abcd", [edit(2, 3, b"xx"), edit(0, 1, b""), edit(2, 3, b"xx")]) == b"bxxd"


@pytest.mark.parametrize("second", [edit(1, 3, b"y"), edit(3, 9, b"y")])
def test_edits_that_do_not_fit_are_refused(second):
    with pytest.raises(DeskError, match="overlaps"):
        apply_edits(b"abcd", [edit(0, 2, b"x"), second])


@pytest.mark.parametrize(("text", "expected"), [("[a](a.txt)", "1 dead link"), ("[a](a.c) [b](b.c)", "2 dead links")])
def test_a_title_counts_the_findings(repo, text, expected):
    assert entry_title("dead-path", "a.md", look(repo, {"a.md": text}).findings) == f"{expected} in a.md"
