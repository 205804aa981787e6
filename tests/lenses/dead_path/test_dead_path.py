import pytest

from tests.lenses.helpers import TEXT, classes, look

DEAD, DOUBTFUL = ["dead-path"], ["doubtful-path"]
LINK = "[a](gone.md)"


@pytest.mark.parametrize(
    "text",
    [
        LINK,
        "![a](gone.png)",
        "[a][b]\n\n[b]: gone.md",
        "[unused]: gone.md",
        "[a](Real.md)",
        "[a](/docs/gone.md)",
        "[a](gone/)",
        "[a](LICENSE)",
        "[![b](https://example.invalid/b.svg)](gone.md)",
        "| a |\n|---|\n| [a](gone.md) |",
        "Text.[^1]\n\n[^1]: See [a](gone.md).",
        f"{LINK} and again {LINK}",
    ],
)
def test_a_reference_to_nothing_is_dead(repo, text):
    assert classes(repo, {"README.md": text, "real.md": "", "docs/a.md": ""}) == DEAD


@pytest.mark.parametrize(
    "text",
    [
        "[a](docs/a.md#anything) [b](docs) [c](./docs/) [d](/docs/a.md?raw=1) [e](docs/../README.md)",
        "[a](my%20page.md) [b](<my page.md>) [c](caf%C3%A9.md) [d](café.md) [e](my&#32;page.md)",
        "[a](https://example.invalid/a.md) [b](//example.invalid/a) [c](mailto:a@example.invalid) [d](#top) [e]()",
        "[a](../other/a.md) [b](../../issues/3)",
        "[a]({{base}}/a.md) [b](${DOCS}/a.md) [c](PAGE_URL) [d](url) [e](path/to/a.md) [f](…)",
        f"`{LINK}`\n\n```\n{LINK}\n```\n\n    {LINK}\n\n<!-- {LINK} -->",
        "Text.[^1]\n\n[^1]: gone.md",
        "[comment]: remark",
        "$f[i](x.y)$",
        f"---\nabout: '{LINK}'\n---\n",
    ],
)
def test_what_works_or_is_no_path_is_not_reported(repo, text):
    assert classes(repo, {"README.md": text, "docs/a.md": "", "my page.md": "", "café.md": ""}) == []


@pytest.mark.parametrize("url", ["word", "www.example.com/a", "issues/3", "build/html/a.txt", "/about/", "real.html"])
def test_what_may_work_somewhere_is_doubtful(repo, url):
    assert classes(repo, {"README.md": f"[a]({url})", "real.md": ""}) == DOUBTFUL


def test_a_bare_word_that_was_once_tracked_is_dead(repo):
    assert classes(repo, {"README.md": "[a](word)", "word": TEXT}, {"word": None}) == DEAD


@pytest.mark.parametrize(
    "file",
    [
        "pkg/testdata/a.md",
        "tests/cases/a.md",
        "vendor/lib/README.md",
        "third_party/a.md",
        "3rdparty/a.md",
        "deps/lib/README.md",
        ".github/ISSUE_TEMPLATE/bug.md",
        ".github/pull_request_template.md",
        "{{name}}/README.md",
        "page.tpl.md",
        "docs/_includes/a.md",
    ],
)
def test_fixtures_copies_and_templates_are_not_read(repo, file):
    assert classes(repo, {file: LINK}) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".gitignore": "gone.md"}, []),
        ({".gitignore": "api/", "docs/a.md": "[a](api) [b](api/b.md)"}, []),
        ({"docs/.gitignore": "/gone.md\r\n"}, []),
        ({".gitignore": "!\n\\\ngone.md"}, []),
        ({".gitignore": "/gone.md"}, DEAD),
        ({".gitignore": "gone.*", "docs/.gitignore": "!gone.md"}, DEAD),
        ({".gitattributes": "docs/** linguist-vendored"}, []),
        ({".gitattributes": "docs/** linguist-generated"}, DOUBTFUL),
        ({"docs/a.md": f"<!-- This file is generated. -->\n\n{LINK}"}, DOUBTFUL),
    ],
)
def test_the_commit_says_what_is_ignored_vendored_or_generated(repo, files, expected):
    assert classes(repo, {"docs/a.md": LINK} | files) == expected


def test_the_readme_of_the_tests_is_read(repo):
    assert classes(repo, {"tests/README.md": LINK}) == DEAD


def test_the_work_tree_has_no_say(repo):
    repo.commit({"README.md": LINK})
    repo.write({"gone.md": "", ".gitignore": "gone.md"})
    assert classes(repo) == DEAD


def test_a_path_inside_a_submodule_is_not_dead(repo):
    commit = repo.commit({"README.md": "[a](lib/a.md) [b](lib)"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},lib")
    repo.git("commit", "-qm", "Add a submodule")
    assert classes(repo) == []


@pytest.mark.parametrize(
    ("link", "to", "files", "expected"),
    [
        ("guide", "docs", {"README.md": "[a](guide/a.md)", "docs/a.md": ""}, []),
        ("guide", "docs", {"README.md": "[a](guide/b.md)", "docs/a.md": ""}, DEAD),
        ("loop", "loop", {"README.md": "[a](loop/a.md)"}, []),
        ("README.md", "docs/a.md", {"docs/a.md": "[b](b.md)", "docs/b.md": ""}, []),
        ("README.md", "docs/a.md", {"docs/a.md": "[b](b.md)", "b.md": ""}, DOUBTFUL),
    ],
)
def test_symlinks_are_followed_and_documents_read_where_they_live(repo, link, to, files, expected):
    (repo.path / link).symlink_to(to)
    assert classes(repo, files) == expected


def test_a_finding_has_the_line_and_the_reference_as_written(repo):
    [finding] = look(repo, {"a.md": "# é\r\n\r\n[a](<go%20ne.md#b> 'c')"}).findings
    assert (finding.file, finding.line, finding.subject) == ("a.md", 3, "go%20ne.md#b")
