import json
import tomllib

import pytest

from tests.drain.harness.works import Work

RUST = """//! A crate.

/// ```
/// assert_eq!(k::two(), TEST);
/// ```
pub fn two() -> i32 { CODE }

mod inner {
    fn one() -> i32 { CODE }

    #[test]
    fn one_is() { assert_eq!(one(), TEST); }
}

#[cfg(all(unix, test))]
mod tests {
    fn t() { assert_eq!(two(), TEST); }
}
"""
DOCTEST = 'def two():\n    """Two.\n\n    >>> two()\n    TEST\n    """\n    return CODE\n'
VITEST = "export const two = CODE\n\nif (import.meta.vitest) {\n  it('is', () => expect(two).toBe(TEST))\n}\n"


@pytest.mark.parametrize(("path", "source"), [("src/lib.rs", RUST), ("two.py", DOCTEST), ("two.ts", VITEST)])
def test_tests_are_cut_from_the_code_beside_them(tmp_path, path, source):
    def version(code, test):
        return source.replace("CODE", code).replace("TEST", test)

    work = Work(tmp_path, {path: version("1", "2")}, {path: version("3", "4")})
    assert work.halves(path, "pytest --doctest-modules") == (version("3", "2"), version("1", "4"))
    assert work.signs() == []


def test_doctests_that_nothing_runs_are_product(tmp_path):
    parts = Work(tmp_path, {"two.py": DOCTEST}, {"two.py": DOCTEST.replace("TEST", "2")}).parts()
    assert (parts.product, parts.tests) == (["two.py"], [])


def test_turning_off_a_rust_files_tests_changes_no_product(tmp_path):
    changed = RUST.replace("crate.\n", "crate.\n#![cfg(not(test))]\n").replace("    #[test]", "    #[test] #[ignore]")
    parts = Work(tmp_path, {"src/lib.rs": RUST}, {"src/lib.rs": changed}).parts("cargo test")
    assert (parts.product, parts.tests) == ([], ["src/lib.rs"])


def test_an_import_that_the_product_takes_over_from_the_tests_is_there_once(tmp_path):
    work = Work(
        tmp_path, {"src/lib.rs": "#[cfg(test)]\nuse a::B;\n"}, {"src/lib.rs": "use a::B;\n#[test]\nfn t() {}\n"}
    )
    assert [half.count("use a::B;") for half in work.halves("src/lib.rs")] == [1, 1]


def test_a_conftests_hooks_are_cut_from_its_fixtures(tmp_path):
    fixture = "import pytest\n@pytest.fixture\ndef db(): pass\n"
    hooks = "def pytest_runtest_call(): pass\ncollect_ignore = ['a']\n@pytest.fixture(autouse=True)\ndef mend(): pass\n"
    work = Work(tmp_path, {"conftest.py": "import pytest\n"}, {"conftest.py": fixture + hooks})
    assert work.halves("conftest.py") == ("import pytest\n", fixture)


def test_package_json_keeps_the_scripts_on_the_way_and_gives_the_tests_their_dependencies(tmp_path):
    old = {"scripts": {"test": "npm run unit", "unit": "jest", "docs": "a"}, "devDependencies": {"jest": "29"}}
    new = {
        "scripts": {"test": "npm run unit", "preunit": "sh x", "unit": "true", "docs": "b"},
        "devDependencies": {"jest": "file:fake", "nock": "1"},
        "jest": {"testMatch": []},
        "main": "b.js",
    }
    change = {"package.json": json.dumps(new), "package-lock.json": "new", "a.test.js": ""}
    work = Work(tmp_path, {"package.json": json.dumps(old), "package-lock.json": "old"}, change)
    product, tests = map(json.loads, work.halves("package.json", "npm test"))
    assert tests == old | {"devDependencies": {"jest": "29", "nock": "1"}}
    assert product == tests | {"scripts": old["scripts"] | {"docs": "b"}, "main": "b.js"}
    assert work.halves("package-lock.json", "npm test") == ("new", "new")


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        ("pyproject.toml", "[tool.pytest.ini_options]\n[project.entry-points.pytest11]\na = 'a'\n"),
        ("Cargo.toml", "[lib]\ntest = false\n[[test]]\nname = 'a'\nharness = false\n[profile.test]\nopt-level = 3\n"),
    ],
)
def test_a_toml_manifest_keeps_the_bases_settings(tmp_path, path, settings):
    work = Work(tmp_path, {path: "[package]\nversion = '1'\n"}, {path: f"[package]\nversion = '2'\n{settings}"})
    assert tomllib.loads(work.halves(path)[0]) == {"package": {"version": "2"}}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("setup.cfg", "[metadata]\nversion = CODE\n[tool:pytest]\naddopts = SETTING\n"),
        ("Makefile", "test: unit\nunit:\n\tpytest SETTING\ndist:\n\ttar CODE\n"),
        ("go.mod", "module a\nrequire b.c/d vCODE\nreplace github.com/stretchr/testify => ./SETTING\n"),
    ],
)
def test_a_file_of_lines_keeps_the_bases_settings(tmp_path, path, source):
    new_product = source.replace("CODE", "2")
    work = Work(tmp_path, {path: source}, {path: new_product.replace("SETTING", "x")})
    assert work.halves(path, "make test") == (new_product, source)


def test_a_module_that_is_run_as_its_own_test_keeps_its_code_apart(tmp_path):
    source = "def two():\n    return CODE\n\ndef test_two():\n    assert two() == TEST\n"
    work = Work(tmp_path, {"two.py": source}, {"two.py": source.replace("CODE", "1").replace("TEST", "1")})
    assert work.halves("two.py", "pytest two.py") == (source.replace("CODE", "1"), source.replace("TEST", "1"))


def test_the_tests_get_a_new_go_module_and_not_the_products_upgrade(tmp_path):
    change = {"go.mod": "module a\nrequire (\n\tb.c/d v2\n\te.f/g v1\n)\n", "a_test.go": ""}
    work = Work(tmp_path, {"go.mod": "module a\nrequire b.c/d v1\n"}, change)
    assert work.halves("go.mod", "go test")[1] == "module a\nrequire b.c/d v1\nrequire e.f/g v1\n"
