import pytest

from tests.lenses.helpers import TEXT, classes, repairs

SPHINX = {"docs/conf.py": ""}
MKDOCS = {"mkdocs.yml": "markdown_extensions: [pymdownx.snippets]"}


@pytest.mark.parametrize(
    "files",
    [
        {"a.md": '<p>\n<img src="gone.png">\n</p>'},
        {"a.md": "See <a href=gone.md>a</a>."},
        {"a.md": '<source srcset="b.png 1x, gone.png 2x">', "b.png": ""},
        {"docusaurus.config.js": "", "docs/a.mdx": "[a](gone.md)"},
        {"README.rst": "`a <gone.rst>`_"},
        SPHINX | {"docs/a.rst": ".. image:: gone.png"},
        SPHINX | {"docs/a.md": "```{include} gone.md\n```"},
        {"book.toml": "", "src/a.md": "```\n{{#include gone.rs:2}}\n```"},
        MKDOCS | {"docs/a.md": '--8<-- "gone.md"'},
    ],
)
def test_each_syntax_is_read(repo, files):
    assert classes(repo, files) == ["dead-path"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.md": '<!-- <img src="gone.png"> -->\n\n`<img src="gone.png">`'},
        {"a.mdx": "{/* [a](gone.md) */}"},
        SPHINX | {"docs/a.rst": "Write::\n\n   .. image:: gone.png"},
        SPHINX | {"docs/x/a.rst": ".. image:: /b.png", "docs/b.png": ""},
        SPHINX | {"docs/a.md": "````md\n```{include} gone.md\n```\n````"},
        MKDOCS | {"docs/a.md": '--8<-- "PART.md"', "PART.md": "[b](b.md)", "docs/b.md": ""},
    ],
)
def test_examples_and_what_a_generator_finds_are_not_reported(repo, files):
    assert classes(repo, files) == []


@pytest.mark.parametrize(
    ("written", "files", "expected"),
    [
        ("Guide.md", ["doc/guide.md"], "guide.md"),
        ("guide.md", ["doc/guide.rst"], "guide.rst"),
        ("img/b.png", ["img/b.png", "x/img/b.png"], "../img/b.png"),
        ("blob/main/NEWS.md", ["NEWS.md"], "../NEWS.md"),
        ("instal.md", ["doc/install.md"], "install.md"),
        ("README-fr.md", ["doc/README-fi.md"], None),
        ("guide.md", ["doc/x/guide.md", "doc/y/guide.md"], None),
        ("guide.md", ["examples/x/guide.md"], None),
    ],
)
def test_a_slip_is_repaired_only_when_one_answer_fits(repo, written, files, expected):
    assert repairs(repo, {"doc/a.md": f"[a]({written})"} | dict.fromkeys(files, "")) == [expected]


def test_a_repair_follows_a_heading(repo):
    part = "# Far\n\nSome words that go with this heading wherever it goes.\n"
    before = {"a.md": "[a](old.md#far)", "old.md": TEXT + part}
    assert repairs(repo, before, {"old.md": None, "b.md": TEXT, "c.md": part}) == ["c.md#far"]


def test_a_mkdocs_link_gets_its_extension(repo):
    assert repairs(repo, MKDOCS | {"docs/a.md": "[b](./b/#c)", "docs/b.md": ""}) == ["./b.md#c"]


def test_a_link_in_an_admonition_is_not_taken_for_code(repo):
    files = {"mkdocs.yml": "site_name: Site\n", "docs/a.md": "!!! note\n\n    See [this](gone.md).\n"}
    assert classes(repo, files) == ["dead-path"]
