import pytest

from tests.lenses.helpers import TEXT, classes, repairs

MKDOCS = {"mkdocs.yml": "site_name: A", "docs/guide/b.md": "", "docs/logo.png": ""}
JEKYLL = {"docs/_config.yml": "", "docs/b.md": "", "docs/_posts/2024-01-02-news.md": "", "docs/assets/a.png": ""}
HUGO = {"hugo.toml": "", "content/b/_index.md": "", "content/c.md": "---\nslug: other\n---", "static/a.png": ""}
SPHINX = {"docs/conf.py": "", "docs/guide/b.md": "(labels/b)=", "docs/c.rst": ""}
DOCUSAURUS = {"docusaurus.config.js": "", "docs/01-guide/b.mdx": "", "docs/c.md": "", "static/img/a.png": ""}
MDBOOK = {"book.toml": "", "src/guide/README.md": "", "src/b.md": ""}
VITEPRESS = {"docs/.vitepress/config.mts": "", "docs/guide/b.md": "", "docs/public/a.png": ""}


@pytest.mark.parametrize(
    ("site", "file", "urls"),
    [
        (MKDOCS, "docs/a.md", "../guide/b/#c /guide/b/ /base/guide/b/ ../logo.png"),
        (MKDOCS | {"docs/c.en.md": "", "docs/d.ipynb": ""}, "docs/a.md", "c.md d.md"),
        (MKDOCS | {"mkdocs.yml": "docs_dir: 'web'", "web/b.md": ""}, "web/a.md", "../b/"),
        (JEKYLL, "docs/a.md", "/b.html b /assets/a.png /2024/01/02/news.html /feed.xml"),
        ({"web/_layouts/page.html": "", "web/b.md": ""}, "web/a.md", "/b.html"),
        (HUGO, "content/a.md", "/b/ ../b /other/ /a.png b.md"),
        (SPHINX, "docs/a.md", "labels/b /guide/b.md c c.html some.python.name"),
        (DOCUSAURUS, "docs/x/a.md", "/docs/guide/b ../guide/b /img/a.png c.md"),
        (MDBOOK, "src/a.md", "b.html guide/index.md guide/index.html"),
        (VITEPRESS, "docs/a.md", "/guide/b ./guide/b.html /a.png"),
        ({"docs/_sidebar.md": "", "docs/b.md": ""}, "docs/x/a.md", "b.md"),
        ({"web/astro.config.mjs": ""}, "web/src/a.md", "/anything/ ../at/all"),
        (MKDOCS, "i18n/de/pages/guide/b.md", "../logo.png"),
        (MKDOCS | {"docs/a.md": ""}, "translations/fr/a.md", "guide/b.md"),
    ],
)
def test_a_working_site_link_is_not_reported(repo, site, file, urls):
    assert classes(repo, site | {file: " ".join(f"[a]({url})" for url in urls.split())}) == []


def test_front_matter_marks_a_page_of_an_unknown_site(repo):
    assert classes(repo, {"a.md": "---\nlayout: page\n---\n[a](/about/) [b](../x/b)"}) == []


@pytest.mark.parametrize(
    ("site", "file"),
    [(MKDOCS, "docs/a.md"), (JEKYLL, "docs/a.md"), (SPHINX, "docs/a.md"), (MDBOOK, "src/a.md"), (MKDOCS, "a.md")],
)
def test_a_link_to_a_missing_source_is_dead(repo, site, file):
    assert classes(repo, site | {file: "[a](gone.md)"}) == ["dead-path"]


def test_a_link_that_fits_no_route_is_doubtful(repo):
    assert classes(repo, HUGO | {"content/a.md": "[a](/gone/)"}) == ["doubtful-path"]


def test_a_flood_of_unknown_routes_is_one_skip(repo):
    assert classes(repo, HUGO | {"content/a.md": " ".join(f"[a](/gone{n}/)" for n in range(11))}) == ["skip"]


def test_a_deleted_page_that_a_plugin_may_make_is_doubtful(repo):
    site = {"mkdocs.yml": "plugins: [gen-files]", "docs/a.md": "[a](cli.md)", "docs/cli.md": TEXT}
    assert classes(repo, site, {"docs/cli.md": None}) == ["doubtful-path"]


def test_a_link_that_works_only_in_a_sister_language_is_doubtful(repo):
    assert classes(repo, {"en/a.md": "", "en/b.md": "", "fr/a.md": "[b](b.md)"}) == ["doubtful-path"]


def test_a_working_route_with_a_rename_behind_it_is_left_alone(repo):
    before = {"assets/a.png": TEXT, "a.md": "[a](/assets/a.png)"}
    after = {"assets/a.png": None, "a.md": None} | {f"docs/{name}": text for name, text in before.items()}
    assert classes(repo, before, JEKYLL | after) == []


def test_no_repair_leads_out_of_the_site(repo):
    before = MKDOCS | {"docs/a.md": "[a](c.md)", "docs/c.md": TEXT}
    assert repairs(repo, before, {"docs/c.md": None, "c.md": TEXT}) == [None]


def test_the_readme_of_a_jekyll_site_follows_a_moved_image(repo):
    before = {"_config.yml": "", "README.md": "![a](a.png)", "a.png": TEXT}
    assert repairs(repo, before, {"a.png": None, "assets/a.png": TEXT}) == ["assets/a.png"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("[b](./b) [c](c.md)", "dead-path"), ("[b](./b)", "doubtful-path")],
)
def test_a_link_without_its_extension_is_dead_among_links_that_have_theirs(repo, text, expected):
    assert classes(repo, {"docs/a.md": text, "docs/b.md": "", "docs/c.md": ""}) == [expected]


SPHINX_PAGES = [
    ".. toctree::\n   :maxdepth: 1\n\n   self\n   @\n",
    ".. toctree::\n\n   Title <@>\n",
    ":doc:`Title <@>`",
]


@pytest.mark.parametrize("shape", SPHINX_PAGES)
def test_sphinx_finds_a_page_without_its_extension(repo, shape):
    text = "\n\n".join(shape.replace("@", name) for name in ("../c", "/c", "b"))
    assert classes(repo, SPHINX | {"docs/guide/a.rst": text}) == []


@pytest.mark.parametrize("shape", SPHINX_PAGES)
def test_a_sphinx_page_is_followed_through_a_rename(repo, shape):
    before = SPHINX | {"docs/index.rst": shape.replace("@", "old"), "docs/old.rst": TEXT}
    assert repairs(repo, before, {"docs/old.rst": None, "docs/guide/new.rst": TEXT}) == ["guide/new"]


def test_a_sphinx_page_that_never_existed_is_doubtful(repo):
    assert classes(repo, SPHINX | {"docs/index.rst": ":doc:`made`"}) == ["doubtful-path"]


@pytest.mark.parametrize(("written", "expected"), [("/old#top", "/guide/new#top"), ("./old", "./guide/new")])
def test_a_vitepress_route_is_followed_through_a_rename(repo, written, expected):
    before = VITEPRESS | {"docs/a.md": f"[a]({written})", "docs/old.md": TEXT}
    assert repairs(repo, before, {"docs/old.md": None, "docs/guide/new.md": TEXT}) == [expected]


def test_a_vitepress_route_that_never_existed_is_doubtful(repo):
    assert classes(repo, VITEPRESS | {"docs/a.md": "[a](/made)"}) == ["doubtful-path"]
