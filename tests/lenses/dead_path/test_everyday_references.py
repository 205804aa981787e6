import pytest

from tests.lenses.dead_path.test_sites import HUGO, JEKYLL, MDBOOK
from tests.lenses.helpers import TEXT, classes, repaired, repairs


def test_a_repair_covers_a_path_that_is_both_linked_and_included(repo):
    text = "`a <old.txt>`_\n\n.. include:: old.txt\n"
    commits = {"a.rst": text, "old.txt": TEXT}, {"old.txt": None, "new.txt": TEXT}
    assert repaired(repo, "a.rst", *commits) == text.replace("old", "new").encode()


@pytest.mark.parametrize(
    ("site", "folder", "text"),
    [
        (JEKYLL, "docs", "[a]({% link x/old.md %}#top) [b]({{ site.baseurl }}{% link /x/old.md %})"),
        (HUGO, "content", '[a]({{< ref "x/old.md#top" >}}) [b]({{% relref "/x/old" %}}) [c]({{< ref "../x/old" >}})'),
    ],
)
def test_a_link_tag_is_followed_through_a_rename(repo, site, folder, text):
    page, old, new = (f"{folder}/{name}.md" for name in ("y/a", "x/old", "x/new"))
    commits = site | {page: text, old: TEXT}, {old: None, new: TEXT}
    assert repaired(repo, page, *commits) == text.replace("old", "new").encode()


@pytest.mark.parametrize(
    "files",
    [
        JEKYLL | {"docs/x/a.md": "{% link b.md %} {% raw %}{% link no.md %}{% endraw %} {% link {{ page.x }} %}"},
        JEKYLL | {"docs/_config.yml": "collections_dir: c", "docs/c/_d/e.md": "", "docs/a.md": "{% link _d/e.md %}"},
        HUGO | {"content/x/a.md": " ".join(f'{{{{< ref "{to}" >}}}}' for to in ("c", "/b/", "b.md", "/x", "/", "#a"))},
        HUGO | {"content/a.md": '{{</* ref "no.md" */>}} {{< ref path="no.md" lang="de" >}} [a](/tags/go/)'},
        MDBOOK | {"src/a.md": "[a](print.html)"},
        {"a.md": '{% link no.md %} {{< ref "no.md" >}}'},
    ],
)
def test_working_and_quoted_tags_and_built_in_pages_are_not_reported(repo, files):
    assert classes(repo, files) == []


def test_a_tag_for_a_page_that_never_existed_is_doubtful(repo):
    assert classes(repo, HUGO | {"content/a.md": '{{< ref "ghost.md" >}}'}) == ["doubtful-path"]


def test_a_link_above_the_root_is_repaired_when_its_file_moved_up(repo):
    text = TEXT + "[a](../../LICENSE)"
    commits = {"LICENSE": "", "docs/x/a.md": text}, {"docs/x/a.md": None, "docs/a.md": text}
    assert repairs(repo, *commits) == ["../LICENSE"]


def test_a_link_above_the_root_to_a_namesake_is_otherwise_doubtful(repo):
    assert classes(repo, {"LICENSE": "", "docs/a.md": "[a](../../LICENSE) [b](../../other.md)"}) == ["doubtful-path"]


@pytest.mark.parametrize(
    ("written", "files", "expected"),
    [
        ("docs\\b.md", ["docs/b.md"], "docs/b.md"),
        ("CONTRIBUTING.md", [".github/CONTRIBUTING.md"], ".github/CONTRIBUTING.md"),
        ("CONTRIBUTING.md", [".github/CONTRIBUTING.md", "docs/CONTRIBUTING.md"], None),
    ],
)
def test_an_everyday_slip_is_repaired_when_one_answer_fits(repo, written, files, expected):
    assert repairs(repo, dict.fromkeys(files, "") | {"README.md": f"[a]({written})"}) == [expected]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("AGENTS.md", "Run `lib/old.js --all`, or `node lib/old.js`.\n"),
        ("package.json", '{"main": "lib/old.js", "scripts": {"start": "node lib/old.js"}}'),
    ],
)
def test_a_script_is_followed_through_a_rename(repo, file, text):
    commits = {file: text, "lib/old.js": TEXT}, {"lib/old.js": None, "lib/new.js": TEXT}
    assert repaired(repo, file, *commits) == text.replace("old", "new").encode()
