"""Links to headings: which are dead under which renderer, how they are repaired, and what counts as a fix."""

import pytest

from lenses.contract import apply_edits, find_doubts, why_not_fixed
from lenses.dead_anchor import slugs
from lenses.scan import scan
from tests.lenses.helpers import TEXT, look, target


def anchors(repo, *commits):
    for files in commits:
        repo.commit(files)
    seen = scan(target(repo.path), ["dead-anchor"])
    assert not seen.skips
    return seen.findings


def outcomes(repo, *commits):
    """For each link: "reported", or its repair, or "filed"."""
    return {
        f"{found.file} {found.subject}": "reported" if found.report else found.repair.text if found.repair else "filed"
        for found in anchors(repo, *commits)
    }


def links(*urls):
    return "".join(f"\n[it]({url})\n" for url in urls)


@pytest.mark.parametrize(
    ("generator", "expected"),
    [
        ("Docusaurus", ["1-é--a_bc", "1-é--a_bc-1"]),
        ("Hugo", ["1-é--a_bc", "1-é--a_bc-1"]),
        ("MkDocs", ["1-e-a_bc", "1-e-a_bc_1"]),
        ("mdBook", ["1-É--a_bc", "1-É--a_bc-1"]),
        ("VitePress", ["_1-e-a-b-c", "_1-e-a-b-c-1"]),
    ],
)
def test_each_generator_has_its_own_slugs(generator, expected):
    assert slugs.BY_GENERATOR[generator][0].anchors(["1. É & a_b.c"] * 2) == expected


def test_mkdocs_numbers_every_heading_that_has_no_ascii():
    assert slugs.BY_GENERATOR["MkDocs"][0].anchors(["安装", "用法"]) == ["_1", "_2"]


def test_a_copied_readme_is_mended_at_its_source(repo):
    readme = TEXT + links("#no")
    found = outcomes(repo, {"README.md": readme, "npm/README.md": readme})
    assert found == {"README.md #no": "filed", "npm/README.md #no": "reported"}


def test_anchors_on_a_forge(repo):
    page = (
        "\ufeff# 🚀 Start\r\n\r\nUse `it` & [more](x)\n---\n\n## Twice\n## Twice\n"
        "<h2>In HTML</h2>\n\n<a name=old></a>\n\n"
        "## हिन्दी\n```sh\n# code\n[it](#in-code)\n```\n<!--\n# hidden\n[it](#in-comment)\n-->\n"
    )
    working = ["#-start", "#use-it--more", "#Twice", "#twice-1", "#in-html", "#user-content-old", "#हिन्दी", "#top", "#"]
    working += ["#-st%61rt", "a.py#L9", "README.md?plain=1#L2-L3", "sub#there", "gone.md#x"]
    dead = ["#start", "#twice-2", "#code", "#hidden", "sub/#not-there", "#12"]
    files = {"README.md": page + links(*working, *dead), "a.py": "", "sub/README.md": "# There\n", ".github/x": ""}
    assert outcomes(repo, files) == {
        "README.md #start": "#-start",
        "README.md #twice-2": "filed",
        "README.md #code": "filed",
        "README.md #hidden": "filed",
        "README.md sub/#not-there": "filed",
        "README.md #12": "reported",
    }


def test_anchors_that_other_tools_write_are_not_filed(repo):
    badges = '<a href="#ideas-ann" title="Ideas">x</a>\n' + links("#design-bo")
    contributors = f"<!-- ALL-CONTRIBUTORS-LIST:START -->\n{badges}<!-- ALL-CONTRIBUTORS-LIST:END -->\n"
    files = {
        "README.md": contributors + links("#no"),
        "other/README.md": "# Set up\n" + links("#markdown-header-set-up"),
        "notes/.obsidian/app.json": "{}",
        "notes/day/a.md": "# My Day\n" + links("#My%20Day"),
        "book/.gitbook.yaml": "",
        "book/a.md": "# 1. Go\n" + links("#id-1.-go"),
        "web/index.html": "<script>window.$docsify = {}</script>",
        "web/a.md": "# 1. Go\n" + links("#_1-go"),
        "c/Doxyfile": "",
        "c/a.md": links("#MyClass"),
        "js/README.md": links("#Foo+bar", "#_"),
    }
    assert outcomes(repo, files) == {
        "README.md #no": "filed",
        "other/README.md #markdown-header-set-up": "reported",
        "notes/day/a.md #My%20Day": "reported",
        "book/a.md #id-1.-go": "reported",
        "web/a.md #_1-go": "reported",
        "c/a.md #MyClass": "reported",
        "js/README.md #Foo+bar": "reported",
    }


def test_one_letter_is_no_slip_in_a_short_word(repo):
    page = "# Configure option A\n# Installation\n" + links("#configure-option-b", "#instalation")
    assert list(outcomes(repo, {"README.md": page}).values()) == ["filed", "#installation"]


def test_anchors_in_sites(repo):
    files = {
        "a/mkdocs.yml": "site_name: a\n",
        "a/docs/one.md": "# A & B\n## Own {#mine}\n" + links("#a-b", "#a--b", "#mine", "api.md#f", "../two/#no"),
        "a/docs/api.md": "::: package.module\n",
        "a/docs/two.md": '--8<-- "part.md"\n',
        "a/docs/part.md": links("#in-the-whole", "../one/#own"),
        "a/docs/code.md": "```python\nimport os\n```\n" + links("#no"),
        "c/.vitepress/config.js": "",
        "c/page.md": "# バージョン\n" + links("#バージョン"),
        "b/astro.config.mjs": "",
        "b/page.md": "# A & B\n" + links("#a-b", "#nowhere"),
        "book/one.md": links("#second"),
        "book/two.md": "# Second\n",
    }
    assert outcomes(repo, files) == {
        "a/docs/one.md #a--b": "#a-b",
        "a/docs/part.md #in-the-whole": "reported",
        "a/docs/part.md ../one/#own": "reported",
        "a/docs/code.md #no": "filed",
        "b/page.md #nowhere": "reported",
        "book/one.md #second": "reported",
    }


def test_a_repair_follows_the_heading_through_history(repo):
    moved = "## Moved\nSix words or more that went to another page.\n"
    readme = links("b.md#first", "b.md#moved", "b.md#dropped") + '<a href="b.md#first">it</a>\n'
    first = {"a.md": f"## First\n{TEXT}{moved}## Dropped\nOld words.\n"}
    second = {"a.md": f"## Second\n{TEXT}## Other\nNew text.\n", "c.md": moved}
    renamed = {"a.md": None, "b.md": second["a.md"]}
    third = {"b.md": f"## Third one\n{TEXT}## Other\nNew text.\n", "README.md": readme}
    findings = anchors(repo, first, second, renamed, third)
    repaired = apply_edits(readme.encode(), [finding.repair for finding in findings if finding.repair])
    assert repaired.decode() == readme.replace("#first", "#third-one").replace("b.md#moved", "c.md#moved")


def test_a_translated_heading_has_not_moved_to_the_original(repo):
    english = f"## Goals\n{TEXT}"
    french = {"fr.md": "## Buts\nAutre texte.\n" + links("#goals")}
    assert outcomes(repo, {"en.md": english, "fr.md": english}, french) == {"fr.md #goals": "filed"}


def test_only_a_link_that_leads_somewhere_is_a_fix(repo):
    page = f"# Set up\n{TEXT}# Other\nSee LINK.\n"
    findings = anchors(repo, {"README.md": page.replace("LINK", "[it](#setup)")})
    before = target(repo.path)

    def outcome(link):
        repo.commit({"README.md": page.replace("LINK", link)})
        after = target(repo.path)
        if why_not_fixed(before, after, [finding.identity for finding in findings]):
            return "refused"
        return "flagged" if find_doubts(before, after, findings) else "accepted"

    expected = dict.fromkeys(["it", "`[it](#set-up)`", "[it](#)", "[it](README.md)", "[it](#12)"], "refused")
    expected |= {"[it](#other)": "flagged", '<a id="setup"></a>[it](#setup)': "flagged", "[this](#set-up)": "accepted"}
    assert {link: outcome(link) for link in expected} == expected


def test_a_link_to_a_section_that_is_gone_for_good_may_go(repo):
    page = f"# Tool\nCONTENTS\n## Use\n{TEXT}"
    entries = {"#old": "- [Old](#old)\n", "#never": "- [Never][n]\n\n[n]: #never\n"}
    readme = page.replace("CONTENTS", "".join(entries.values()))
    findings = anchors(repo, {"README.md": f"{readme}## Old\nFormer words.\n"}, {"README.md": readme})
    before = target(repo.path)

    def outcome(url, remains):
        repo.commit({"README.md": readme.replace(entries[url], remains)})
        after = target(repo.path)
        fixed = [finding for finding in findings if finding.subject == url]
        if why_not_fixed(before, after, [finding.identity for finding in fixed]):
            return "refused"
        return "flagged" if find_doubts(before, after, fixed) else "accepted"

    expected = {
        ("#old", ""): "accepted",
        ("#old", "<!-- [Old](#old) -->\n"): "refused",
        ("#old", "- `[Old](#old)`\n"): "refused",
        ("#old", "- [Old]()\n"): "refused",
        ("#never", ""): "flagged",
        ("#never", "- [Never][n]\n"): "refused",
    }
    assert {work: outcome(*work) for work in expected} == expected


def test_a_path_may_be_mended_though_its_anchor_is_dead(repo):
    [finding] = look(repo, {"a.md": TEXT, "README.md": links("a.md#gone")}, {"a.md": None, "b.md": TEXT}).findings
    before = target(repo.path)
    repo.commit({"README.md": links("b.md#gone")})
    assert why_not_fixed(before, target(repo.path), [finding.identity]) is None
    assert outcomes(repo) == {"README.md b.md#gone": "filed"}


def test_a_page_may_come_back_though_another_files_anchor_in_it_is_dead(repo):
    files = {"a.md": TEXT, "README.md": links("a.md"), "other.md": links("a.md#gone")}
    findings = look(repo, files, {"a.md": None}).findings
    before = target(repo.path)
    repo.commit({"a.md": TEXT})
    targeted = [finding.identity for finding in findings if finding.file == "README.md"]
    assert why_not_fixed(before, target(repo.path), targeted) is None
