"""Work on a dead path is refused if it hides it, flagged if no machine can check it, and otherwise accepted."""

import pytest

from lenses.contract import apply_edits, find_doubts, why_not_fixed
from tests.lenses.helpers import TEXT, look, target

FORGE = "https://forge.invalid/me/site"
LINK = "[it](docs/gone.md)"
RST_LINK = "`it <docs/gone.md>`_"


def outcome(repo, change, *commits):
    findings = [finding for finding in look(repo, *commits).findings if finding.cls == "dead-path"]
    assert findings
    before = target(repo.path)
    repo.commit(change)
    after = target(repo.path)
    reason = why_not_fixed(before, after, [finding.identity for finding in findings])
    if reason:
        return f"refused: {reason}"
    doubts = find_doubts(before, after, findings)
    return f"flagged: {'; '.join(doubts)}" if doubts else "accepted"


def page(link, file="README.md"):
    return {file: f"Guide\n=====\n\n{TEXT}\nSee {link} for more.\n"}


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("it", "accepted"),
        ("[it]()", "refused"),
        ("[it](#nowhere)", "refused"),
        ('<a href="#nowhere">it</a>', "refused"),
        ("[it](README.md)", "refused"),
        ("[it](other.md#nowhere)", "refused"),
        ("[it](javascript:;)", "refused"),
        ("[it](to be written)", "refused"),
        ("[it][nowhere]", "refused"),
        (f"[it]({FORGE}/blob/main/docs/gone.md)", "refused"),
        ("[it](//site.invalid/docs/gone%2Emd)", "refused"),
        ('<span title="docs/gone.md">it</span>', "refused"),
        ("[it](#guide)", "flagged"),
        ("[it](other.md#part)", "flagged: README.md now links to other.md#part in place of docs/gone.md"),
        ("[it](https://site.invalid/guide)", "flagged: README.md now links to https://site.invalid/guide"),
        ("docs/gone.md", "flagged"),
    ],
)
def test_what_takes_the_place_of_a_markdown_link(repo, link, expected):
    assert outcome(repo, page(link), page(LINK) | {"other.md": "# Part\n"}).startswith(expected)


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("it", "accepted"),
        ("`it <#nowhere>`_", "refused"),
        ("`it <>`_", "refused"),
        ("`it`_", "refused"),
        (f"it\n\n.. {RST_LINK}", "refused"),
        ("`Guide`_", "flagged"),
    ],
)
def test_what_takes_the_place_of_a_restructuredtext_link(repo, link, expected):
    assert outcome(repo, page(link, "README.rst"), page(RST_LINK, "README.rst")).startswith(expected)


@pytest.mark.parametrize("top", ["---\nsee: docs/gone.md\n---\n", "---\nlayout: a\n---\n", "<!-- @generated -->\n"])
def test_front_matter_and_markers_hide_nothing(repo, top):
    assert outcome(repo, {"README.md": top + page("it")["README.md"]}, page(LINK)).startswith("refused")


def test_a_definition_may_not_go_without_its_links(repo):
    assert "nothing defines" in outcome(repo, page("[it][a]"), page("[it][a]\n\n[a]: docs/gone.md\n\n"))


@pytest.mark.parametrize(("path", "expected"), [("lost.md", "refused"), ("README.md", "flagged")])
def test_a_url_into_this_repository_must_name_a_file(repo, path, expected):
    repo.git("remote", "add", "origin", f"{FORGE}.git")
    assert outcome(repo, page(f"[it]({FORGE}/blob/main/{path})"), page(LINK)).startswith(expected)


def test_a_url_may_name_a_commit_that_has_the_file(repo):
    repo.commit(page(LINK) | {"docs/gone.md": TEXT})
    url = f"{FORGE}/blob/{repo.git('rev-parse', 'HEAD')}/docs/gone.md"
    assert outcome(repo, page(f"[it]({url})"), {"docs/gone.md": None}).startswith("flagged")


@pytest.mark.parametrize(("text", "expected"), [(TEXT, "accepted"), ("TODO", "flagged: it wrote the missing page")])
def test_a_page_is_flagged_unless_it_is_restored(repo, text, expected):
    history = (page(LINK) | {"docs/gone.md": TEXT}, {"docs/gone.md": None})
    assert outcome(repo, {"docs/gone.md": text}, *history).startswith(expected)


def test_the_target_that_the_lens_knows_raises_no_doubt(repo):
    history = (page(LINK) | {"docs/gone.md": TEXT}, {"docs/gone.md": None, "docs/new.md": TEXT})
    assert outcome(repo, page("[the page](./docs/new.md)"), *history) == "accepted"


def test_the_lens_s_own_repair_raises_no_doubt(repo):
    [finding] = look(repo, page("[it](Other.md#lost)") | {"other.md": TEXT}).findings
    repaired = apply_edits(repo.blob("HEAD", "README.md"), [finding.repair])
    assert outcome(repo, {"README.md": repaired}) == "accepted"


def workflow(line):
    filters = f"on:\n  push:\n    paths:\n      - 'kept.sh'\n      {line}\n"
    return {".github/workflows/ci.yml": f"{filters}jobs:\n  a:\n    steps:\n      - run: make\n"}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (workflow(""), "accepted"),
        ({"gone.sh": TEXT}, "accepted"),
        (workflow("# - 'gone.sh'"), "refused"),
        (workflow("- ''"), "refused"),
        (workflow("- '../gone.sh'"), "refused"),
        (workflow("- 'other.sh'"), "flagged"),
        (workflow("- '**'"), "flagged"),
        ({"gone.sh": "true"}, "flagged: it wrote the missing gone.sh"),
    ],
)
def test_what_takes_the_place_of_a_config_s_path(repo, change, expected):
    files = workflow("- 'gone.sh'") | {"gone.sh": TEXT, "kept.sh": "1", "other.sh": "2"}
    assert outcome(repo, change, files, {"gone.sh": None}).startswith(expected)


def test_links_between_brackets_are_no_labels(repo):
    menu = '[<a href="other.md">One</a>][<a href="{}">Two</a>]'
    files = page(menu.format("Other.md")) | {"other.md": TEXT}
    assert outcome(repo, page(menu.format("./other.md")), files) == "accepted"
