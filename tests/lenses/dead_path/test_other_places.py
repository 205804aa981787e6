import pytest

from fleet.config.settings import Project
from lenses import dead_path
from lenses.scan import scan
from lenses.view import CommitView
from tests.lenses.helpers import TEXT, classes, look, repaired, repairs, target

OLD = {"docs/old.md": TEXT, "docs/kept.md": "Kept"}
MOVED = {"docs/old.md": None, "docs/new.md": TEXT}
OURS = {"go.mod": "module github.com/me/it\n"}
URL = "https://github.com/me/it/blob/HEAD/docs/old.md"


@pytest.mark.parametrize(
    ("others", "file", "text"),
    [
        ({}, "README.md", "See `docs/old.md`."),
        ({}, "pkg/AGENTS.md", "Do not edit `docs/old.md:12`."),
        ({}, ".github/copilot-instructions.md", "See `docs/old.md`."),
        (OURS, "a.rst", f"See {URL}."),
        (OURS, "a.md", "[a](https://raw.githubusercontent.com/me/it/HEAD/docs/old.md?x=1)"),
        ({"docs/conf.py": ""}, "docs/index.md", "```{toctree}\n:hidden:\n\nself\nkept\nA <old>\n```\n{doc}`old`"),
        ({}, "mkdocs.yml", "nav:\n  - A:\n      - B: old.md\n      - kept.md\n"),
        ({}, "index.html", '<html><script>a = "<a href=b.md>"</script><a href="docs/old.md">a</a><img src="c.png">'),
        ({}, ".github/CODEOWNERS", "docs/old.md @a\n"),
    ],
)
def test_a_moved_path_is_repaired(repo, others, file, text):
    assert repaired(repo, file, OLD | others | {file: text}, MOVED).decode() == text.replace("old", "new")


@pytest.mark.parametrize(
    ("others", "file", "text"),
    [
        ({}, "README.md", "## Changelog\nAdded `docs/old.md`."),
        (OURS, "a.md", f"{URL.replace('HEAD', 'v1')} {URL.replace('/me/', '/you/')} <!-- {URL} -->"),
        ({}, "index.html", '<html><base href="/x/"><a href="docs/old.md">a</a>'),
        ({"docs/en/old.md": ""}, "mkdocs.yml", "plugins: [i18n]\nnav: [old.md]\n"),
        ({"pkg/docs/old.md": ""}, "CODEOWNERS", "docs/old.md @a\n"),
        ({"mkdocs.yml": ""}, "docs/fr/only.md", "[a](kept.md)"),
        ({"mkdocs.yml": "", "docs/index.md": '{% include-markdown "../README.md" %}'}, "README.md", "[a](kept.md)"),
    ],
)
def test_what_may_work_from_elsewhere_is_left_alone(repo, others, file, text):
    assert classes(repo, OLD | others | {file: text}, MOVED) == []


def test_only_the_source_of_a_copied_readme_is_filed(repo):
    readme = TEXT + "[a](docs/kept.md) [b](docs/gone.md)"
    generated = {"r/README.md": "[a](gone.md)", "r/README.Rmd": "[a](gone.md)"}
    seen = look(repo, OLD | generated | {"README.md": readme, "npm/README.md": readme})
    assert [finding.file for finding in seen.findings if finding.cls == "dead-path"] == ["README.md"]


def test_a_url_is_judged_on_the_default_branch_of_origin(repo):
    repo.git("remote", "add", "origin", "git@forge.invalid:me/it.git")
    repo.commit(OLD)
    url = f"https://forge.invalid/me/it/-/blob/{repo.git('branch', '--show-current')}/docs/old.md"
    seen = look(repo, MOVED | {"a.md": url, "b.md": f"<!-- @generated -->\n{url}"})
    assert [finding.cls for finding in seen.findings] == ["dead-path", "doubtful-path"]


def test_a_folders_url_is_not_repaired_to_a_file(repo):
    page = {"a.md": "https://github.com/me/it/tree/HEAD/ignore"}
    assert repairs(repo, OURS | page | {"ignore": TEXT}, {"ignore": None, ".ignore": TEXT}) == [None]


def test_a_dead_url_must_really_be_fixed(repo):
    gone = look(repo, OLD | OURS | {"a.md": f"{TEXT}[a]({URL})"}, MOVED).findings
    before = CommitView(target(repo.path))

    def cheat(text):
        repo.commit({"a.md": text})
        return dead_path.cheat(before, CommitView(target(repo.path)), gone)

    assert cheat(f"{TEXT}[a]({URL.replace('old', 'new')})") is None
    assert "silenced" in cheat(f"{TEXT}<!-- {URL} -->")
    assert "does not have" in cheat(f"{TEXT}[a]({URL.replace('HEAD', 'other')})")
    assert "was removed" in cheat(TEXT)


@pytest.mark.parametrize(
    ("file", "text", "hidden"),
    [
        ("README.md", "See `docs/old.md`.", "See <!-- `docs/old.md` -->."),
        ("README.md", "See `docs/old.md`.", "<!-- generated -->\nSee `docs/old.md`."),
        ("mkdocs.yml", "nav:\n  - kept.md\n  - old.md\n", "nav:\n  - kept.md\n"),
        ("docs/index.md", "```{toctree}\nkept\nold\n```\n", "```{toctree}\nkept\n```\n"),
        ("a.html", '<html><a href="docs/old.md">a</a>', '<html><base href="x/"><a href="docs/old.md">a</a>'),
        ("a.html", '<html><a href="docs/old.md">a</a>', '<html><a href="docs/other.md">a</a>'),
        ("a.html", '<html><a href="docs/old.md">a</a>', '<html><a href="/docs/old.md">a</a>'),
    ],
)
def test_hiding_a_moved_path_is_refused_and_its_repair_is_not(repo, file, text, hidden):
    gone = look(repo, OLD | {"docs/conf.py": "", file: text}, MOVED).findings
    before = CommitView(target(repo.path))
    repo.commit({file: hidden})
    assert dead_path.cheat(before, CommitView(target(repo.path)), gone)
    repo.commit({file: text.replace("old", "new")})
    after = CommitView(target(repo.path))
    assert dead_path.cheat(before, after, gone) is None
    assert dead_path.doubts(before, after, gone) == []


@pytest.mark.parametrize(("base", "count"), [("main", 1), ("next", 0)])
def test_a_url_to_head_is_judged_only_on_the_default_branch(repo, base, count):
    look(repo, OLD | OURS | {"a.md": f"{TEXT}[a]({URL})"}, MOVED)
    repo.git("branch", "next")
    on_base = target(repo.path)._replace(project=Project(path=str(repo.path), base=base))
    assert len(scan(on_base, ["dead-path"], None).findings) == count
