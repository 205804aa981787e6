"""Kinds of dead reference that maintainers were seen to fix, each beside a look-alike that has no sure answer."""

import pytest

from lenses.scan import scan
from tests.lenses.helpers import TEXT, look, repairs, target

CHECKOUT = "on: push\njobs:\n  a:\n    steps:\n      - uses: actions/checkout@v4\n"
WORKFLOW = ".github/workflows/a.yml"


def orders(repo, *commits):
    findings = [finding for finding in look(repo, *commits).findings if finding.cls == "dead-path"]
    return {finding.subject: finding.repair and finding.repair.path for finding in findings}


def test_a_page_is_found_by_its_title_or_a_name_cut_short(repo):
    links = "[a](using-the-context.md) [b](actio.md) [c](acti.md) [d](details.md)"
    pages = {"context.md": "# Using the Context\n\n## Details\n", "actions.md": ""}
    assert repairs(repo, {"a.md": links} | pages) == [None, "actions.md", None, "context.md"]


def test_docsify_links_from_the_root_name_files(repo):
    links = "[a](/docs/old.md) [b](/doc/api.md) [c](/elsewhere/unknown.md)"
    before = {"_sidebar.md": "", "docs/a.md": links, "docs/api.md": "", "docs/old.md": TEXT}
    found = orders(repo, before, {"docs/old.md": None, "docs/new.md": TEXT})
    assert found == {"/docs/old.md": "docs/new.md", "/doc/api.md": "docs/api.md"}


@pytest.mark.parametrize(("earlier", "expected"), [("", {"setup.py": None}), ("      - run: make\n", {})])
def test_a_deleted_input_is_dead_unless_a_step_may_make_it(repo, earlier, expected):
    step = "      - uses: actions/setup-python@v5\n        with:\n          cache-dependency-path: setup.py\n"
    assert orders(repo, {WORKFLOW: CHECKOUT + earlier + step, "setup.py": TEXT}, {"setup.py": None}) == expected


def test_a_script_may_have_another_of_nodes_extensions(repo):
    steps = "      - run: npm ci\n      - run: node tools/sync.mjs\n"
    assert orders(repo, {WORKFLOW: CHECKOUT + steps, "tools/sync.js": ""}) == {"tools/sync.mjs": "tools/sync.js"}


def test_a_moved_file_is_followed_in_the_arguments_of_any_program_that_may_read_it(repo):
    commands = ["validate --strict docs/a.json", "render -o docs/b.json", "rm docs/c.json", "validate docs/d.json"]
    steps = "".join(f"      - run: {command}\n" for command in commands)
    before = {f"docs/{name}.json": name * 80 for name in "abcd"}
    after = dict.fromkeys(before) | {f"site/{name}.json": name * 80 for name in "abc"}
    assert orders(repo, before | {WORKFLOW: CHECKOUT + steps}, after) == {"docs/a.json": "site/a.json"}


def test_planned_pages_and_addresses_of_a_site_are_no_orders(repo):
    page = "[a](a.md) (coming soon)\n\n[b](/docs/latest/B/)\n\n## Planned\n\n[c](c.md)\n\n## Todo app\n\n[d](d.md)\n"
    assert orders(repo, {"docs/page.md": page}) == {"d.md": None}


def test_a_deleted_page_is_followed_to_the_one_page_that_holds_its_text(repo):
    merged, copied = ("".join(f"Line {n} of the page that was {how} elsewhere.\n" for n in range(4)) for how in "mc")
    before = {"a.md": "[a](merged.md) [b](copied.md) [c](merged.md#gone)", "merged.md": merged, "copied.md": copied}
    before |= {"guide.md": TEXT + "\n" + merged + copied, "other.md": copied}
    found = orders(repo, before, {"merged.md": None, "copied.md": None})
    assert found == {"merged.md": "guide.md", "copied.md": None, "merged.md#gone": None}


def test_a_slip_in_depth_or_number_is_repaired_where_one_file_fits(repo):
    expected = {
        "api.md#add": "docs/api.md",
        "api.md#options": None,
        "index.md": None,
        "../../examples/mpi.cpp": "examples/mpi/mpi.cpp",
        "../../src/my_utils.h": "src/my_util.h",
        "../../../../src/my_util.h": "src/my_util.h",
    }
    page = " ".join(f"[a]({link})" for link in [*expected, "../../../../sister/README.md"])
    files = {"docs/api.md": "# Add", "docs/index.md": "", "examples/mpi/mpi.cpp": "", "src/my_util.h": ""}
    assert orders(repo, {"docs/guide/a.md": page} | files) == expected


def test_a_file_that_was_rewritten_as_it_moved_is_followed_by_its_name(repo):
    expected = {"logo-hd.png": "hd/logo-hd.png", "usage.rst": "usage.md", "a/README.md": None}
    expected |= {"skills/meta/writing/SKILL.md": "skills/writing/SKILL.md"}
    before = {path: f"old {path}" for path in expected} | {"a.md": " ".join(f"[a]({path})" for path in expected)}
    after = dict.fromkeys(expected) | {"hd/logo-hd.png": "1", "usage.md": "2", "b/README.md": "3"}
    assert orders(repo, before, after, {"skills/writing/SKILL.md": "4"}) == expected


def test_a_page_written_for_another_repositorys_site_gives_orders_only_for_what_is_explained(repo):
    page = "[a](fields.md) [b](alias.md) [c](../api/settings.md) [d](Own.md)"
    site = {"mkdocs.yml": "site_name: x", "docs/index.md": page, "docs/own.md": "[a](slip.md)"}
    assert orders(repo, site) == {"Own.md": "docs/own.md", "slip.md": None}


def test_a_readmes_image_is_dead_although_jekyll_publishes_it_too(repo):
    files = {"_config.yml": "", "README.md": "![a](images/icon.png) [b](style.css)", "docs/images/icon.png": ""}
    assert orders(repo, files) == {"images/icon.png": "docs/images/icon.png"}


@pytest.mark.parametrize(("version", "is_doubt"), [("^1.6.4", False), ("^2.0.0", True)])
def test_vitepress_2_slugs_the_fragment_of_a_link(repo, version, is_doubt):
    files = {"docs/.vitepress/config.ts": "", "docs/a.md": "# Versão\n\n[a](#versão)"}
    repo.commit(files | {"package.json": f'{{"devDependencies": {{"vitepress": "{version}"}}}}'})
    [finding] = scan(target(repo.path), ["dead-anchor"]).findings
    assert finding.report == is_doubt


def test_a_links_text_or_anchor_tells_which_neighbour_it_meant(repo):
    page = "[Life Events](life-ends.md) [a](code.md#nodes) [b](code.md#other) [c](setup.md#nodes)"
    found = orders(repo, {"a.md": page, "life-events.md": "", "core.md": "# Core\n## Nodes"})
    expected = {"life-ends.md": "life-events.md", "code.md#nodes": "core.md"}
    assert found == expected | {"code.md#other": None, "setup.md#nodes": None}


def test_a_slip_at_the_end_of_a_name_is_repaired(repo):
    page = "[a](design.nd) [b](design.pdf) [c](filter.md) [Plugin Developer Guide](PLUGINS.md)"
    found = orders(repo, {"a.md": page, "design.md": "", "filtering.md": "", "DEVELOPER_GUIDE.md": ""})
    expected = {"design.nd": "design.md", "filter.md": "filtering.md", "PLUGINS.md": "DEVELOPER_GUIDE.md"}
    assert found == expected | {"design.pdf": None}


def test_a_paths_filter_follows_a_rename_and_may_list_what_never_existed(repo):
    filters = "".join(f"            {line}\n" for line in ("release:", '  - "old.yaml"', "  - never.yaml"))
    step = f"      - uses: dorny/paths-filter@v3\n        with:\n          filters: |\n{filters}"
    found = orders(repo, {WORKFLOW: CHECKOUT + step, "old.yaml": TEXT}, {"old.yaml": None, "new.yml": TEXT})
    assert found == {"old.yaml": "new.yml"}
