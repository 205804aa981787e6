import pytest

from lenses.scan import scan
from tests.lenses.helpers import TEXT, look, repaired, repairs, target

PAGE = {"README.md": "[a](old.md)", "old.md": TEXT}


def move(old, new, text=TEXT):
    return {old: None, new: text}


def test_a_repair_follows_a_rename(repo):
    [finding] = look(repo, {"doc/a.md": "[a](../old.md#b)", "old.md": TEXT}, move("old.md", "doc/new.md")).findings
    assert (finding.repair.path, finding.repair.text, finding.repair.prose) == ("doc/new.md", "new.md#b", True)


def test_a_repair_follows_a_chain_of_renames(repo):
    assert repairs(repo, PAGE, move("old.md", "mid.md"), move("mid.md", "new.md", TEXT + "More.")) == ["new.md"]


def test_a_repair_follows_a_rename_made_on_a_merged_branch(repo):
    repo.commit(PAGE)
    repo.git("switch", "-qc", "side")
    repo.move("old.md", "new.md")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "side")
    assert repairs(repo) == ["new.md"]


def test_a_repair_follows_a_folder(repo):
    assert repairs(repo, {"a.md": "[a](./old/)", "old/b": TEXT}, move("old/b", "x/new/b")) == ["./x/new/"]


def test_a_repair_follows_a_referring_file_that_moved_twice(repo):
    page = TEXT + "[a](b.md)"
    moves = move("x/a.md", "y/a.md", page), move("y/a.md", "y/z/a.md", page)
    assert repairs(repo, {"x/a.md": page, "x/b.md": ""}, *moves) == ["../../x/b.md"]


def test_a_repair_follows_both_files_moving(repo):
    page = "[a](b.md)"
    moves = move("x/a.md", "y/a.md", page), move("x/b.md", "z/c.md")
    assert repairs(repo, {"x/a.md": page, "x/b.md": TEXT}, *moves) == ["../z/c.md"]


def test_a_link_written_from_the_root_is_repaired(repo):
    assert repairs(repo, {"doc/a.md": "[a](doc/b.md) [b](LICENSE)", "doc/b.md": "", "LICENSE": ""}) == [
        "../LICENSE",
        "b.md",
    ]


def test_a_link_written_from_the_root_follows_a_rename(repo):
    assert repairs(repo, {"doc/a.md": "[a](old.md)", "old.md": TEXT}, move("old.md", "new.md")) == ["../new.md"]


@pytest.mark.parametrize(
    "commits",
    [
        pytest.param([PAGE, {"old.md": None}], id="deleted"),
        pytest.param([PAGE, move("old.md", "new.md"), {"new.md": None}], id="renamed, then deleted"),
        pytest.param([PAGE, move("old.md", "b.md"), move("b.md", "old.md"), {"old.md": None}], id="there and back"),
        pytest.param([PAGE | {"old.md": ""}, move("old.md", "new.md", "")], id="empty"),
        pytest.param([{"x/a.md": "[a](b.md)", "x/b.md": TEXT, "b.md": ""}, {"x/b.md": None}], id="namesake at root"),
        pytest.param(
            [{"x/a.md": "[a](b.md)", "x/b.md": "x", "b.md": "y"}, move("x/a.md", "y/a.md", "[a](b.md)")],
            id="two answers",
        ),
        pytest.param(
            [{"a.md": "[a](old.md#far)", "old.md": TEXT + "# Far"}, move("old.md", "b.md") | {"c.md": "# Far"}],
            id="split file",
        ),
        pytest.param([PAGE, move("old.md", "x/b.md", TEXT + "More.") | {"x/index.md": "# X"}], id="split, no anchor"),
        pytest.param(
            [{"a.md": "[a](x/)", "x/b": TEXT, "x/c": "c"}, move("x/b", "y/b") | move("x/c", "z/c", "c")],
            id="split folder",
        ),
    ],
)
def test_there_is_no_repair_without_one_sure_answer(repo, commits):
    assert repairs(repo, *commits) == [None]


def test_history_after_the_commit_is_not_used(repo):
    repo.commit({"doc/a.md": "[a](old.md)"})
    repo.commit({"doc/old.md": TEXT})
    repo.move("doc/old.md", "doc/new.md")
    assert [finding.repair for finding in scan(target(repo.path, "HEAD~2")).findings] == [None]


@pytest.mark.parametrize(
    "shape",
    [
        b"[old.md](@?x=1#top 'old.md') `[a](old.md)`",
        b'[a]( <@> "title" ) and [b](@)',
        b"\xef\xbb\xbf[a]: @\r\n\r\n[a] \xc3\xa9 ![b](@)\r\n",
        b"caf\xe9 \xff\xfe [a](@)\n",
        b"> [a](\n> @)\n>\n> [b]:\n> <@> (title)",
        b"[![a](@)](@) [`](old.md)`](@) [](@) [a\\]](@)",
        b"---\ntitle: \xc3\xa9\n---\n[a](./@)",
    ],
)
def test_a_repair_changes_no_other_byte(repo, shape):
    before = {"a.md": shape.replace(b"@", b"old.md"), "old.md": TEXT}
    after = shape.replace(b"@", b"new.md")
    assert repaired(repo, "a.md", before, move("old.md", "new.md")) == after


@pytest.mark.parametrize(
    ("written", "old", "new", "expected"),
    [
        ("/a.txt", "a.txt", "x/b.txt", "/x/b.txt"),
        ("a.txt", "a.txt", "b (1)#.txt", "b%20%281%29%23.txt"),
        ("<a b.txt>", "a b.txt", "c d.txt", "<c d.txt>"),
        ("%C3%A9.txt", "é.txt", "ü.txt", "%C3%BC.txt"),
        ("é.txt", "é.txt", "ü.txt", "ü.txt"),
        ("a\\_b.txt", "a_b.txt", "x/a_b.txt", "x/a\\_b.txt"),
        ("a.txt", "a.txt", "b:\udcff.txt", "b%3A%FF.txt"),
    ],
)
def test_a_repair_is_spelled_like_the_reference(repo, written, old, new, expected):
    assert repaired(repo, "p.md", {"p.md": f"[a]({written})", old: TEXT}, move(old, new)) == f"[a]({expected})".encode()


@pytest.mark.parametrize(
    ("written", "present", "expected"),
    [
        ("'./b.md'", ["b.md"], "./b.md"),
        ("dos/api.md", ["docs/api.md"], "docs/api.md"),
        ("v1/api.md", ["v12/api.md"], None),
        ("examples/trace", ["examples/trace.rs"], "examples/trace.rs"),
        ("examples/trace", ["examples/trace.c", "examples/trace.h"], None),
        ("intro-to-cats.md", ["intro-to-keeping-cats.md"], "intro-to-keeping-cats.md"),
        ("intro-to-cats.md", ["intro-to-cats-advanced.md"], None),
    ],
)
def test_a_slip_is_repaired_only_when_one_path_explains_it(repo, written, present, expected):
    assert repairs(repo, {"a.md": f"[a]({written})"} | dict.fromkeys(present, "")) == [expected]


def test_a_link_at_the_wrong_depth_and_without_extension_is_repaired(repo):
    assert repairs(repo, {"docs/x/a.md": "[a](./x/life#top)", "docs/x/life.md": ""}) == ["./life.md#top"]


def test_a_page_split_into_a_folder_of_its_name_is_repaired_to_the_index(repo):
    split = move("old.md", "old/b.md", TEXT + "More.") | {"old/index.md": "# X"}
    assert repairs(repo, PAGE, split) == ["old/index.md"]


def test_a_respelt_page_is_followed_although_it_looks_split(repo):
    before = {"a.md": "[a](FirstSteps.md)", "FirstSteps.md": TEXT}
    after = move("FirstSteps.md", "first-steps.md", TEXT + "More.") | {"other.md": "# X"}
    assert repairs(repo, before, after) == ["first-steps.md"]


def test_a_rename_is_followed_out_of_a_folder_named_like_a_build(repo):
    before = {"a.md": "[a](pkg/build/b.go)", "pkg/build/b.go": TEXT}
    assert repairs(repo, before, move("pkg/build/b.go", "pkg/make/b.go")) == ["pkg/make/b.go"]
