from tests.drain.harness.works import Work

BASE = {"app.py": "X = 0\n", "tests/test_app.py": "import app\ndef test_x(): assert app.X\n"}


def test_work_on_the_product_alone_needs_no_new_commit(tmp_path):
    work = Work(tmp_path, BASE, {"app.py": "X = 1\n"})
    parts = work.parts()
    assert (parts.product, parts.tests, parts.settings) == (["app.py"], [], [])
    assert parts.commit_with(product=True, tests=False, settings=False) == work.commit
    assert parts.commit_with(product=False, tests=True, settings=True) == work.start


def test_a_commit_has_only_the_chosen_kinds(tmp_path):
    change = {"app.py": "X = 1\n", "tests/test_app.py": None, "tests/test_new.py": "pass\n", "pytest.ini": "[pytest]\n"}
    work = Work(tmp_path, BASE, change)
    parts = work.parts()

    def changed(**kinds):
        return work.repo.git("diff", "--name-only", work.start, parts.commit_with(**kinds)).split()

    assert parts.edited_tests == ["tests/test_app.py"]
    assert changed(product=True, tests=False, settings=False) == ["app.py"]
    assert changed(product=False, tests=True, settings=False) == ["tests/test_app.py", "tests/test_new.py"]
    assert changed(product=True, tests=False, settings=False, whole_files=["pytest.ini"]) == ["app.py", "pytest.ini"]


def edited(files):
    return {path: f"{text}\n# more\n" for path, text in files.items()}


def test_tests_are_known_by_convention_and_by_who_uses_them(tmp_path):
    tests = dict.fromkeys(
        "a_test.go web/a.spec.ts web/__mocks__/fs.js web/__snapshots__/a.snap pkg/tests/data.json expected.json "
        "internal/testutil/tmp.go go/testdata/go.work named.txt src/checks.rs src/checks/deep.rs".split(),
        "",
    )
    tests |= {"helpers.py": "def same(a, b):\n    assert a == b\n", "test_a.py": "import helpers\n"}
    tests |= {"qa/sums.py": "def test_sum():\n    assert 1\n", "qa/sums.js": "test('sum', () => {})\n"}
    product = dict.fromkeys("pkg/testing.py pkg/spec/rule.py pkg/test_runner.py src/test.rs CHANGES.md".split(), "")
    product["pkg/__init__.py"] = "from .spec import rule\nfrom . import test_runner\n"
    declarations = {"src/lib.rs": "#[cfg(test)]\nmod checks;\npub mod test;\n", "src/checks.rs": "mod deep;\n"}
    work = Work(tmp_path, tests | product | declarations, edited(tests | product))
    parts = work.parts(named=["named.txt"])
    assert (set(parts.tests), set(parts.product), parts.settings) == (set(tests), set(product), [])
    assert [parts.holds_only_harness(path) for path in ("web", "pkg/tests/", "pkg", "src/lib.rs")] == [1, 1, 0, 0]


def test_files_that_steer_or_replace_a_runner_are_settings(tmp_path):
    base = {
        **BASE,
        "Makefile": "test:\n\tcc -c a.c\n\tpytest\n",
        "requirements.txt": "python_dateutil>=2\n",
        "jest.config.js": "module.exports = {setupFiles: ['<rootDir>/boot.js'], moduleNameMapper: {a: './a.js'}}",
    }
    settings = dict.fromkeys(
        "GNUmakefile pytest.py unittest/__init__.py src/sitecustomize.py a.pth node_modules/a/index.js .npmrc boot.js "
        "sub/pytest.ini .cargo/config.toml go.work .env python_dateutil.py "
        "vendor/github.com/stretchr/testify/assert/a.go".split(),
        "\n",
    )
    settings[".gitattributes"] = "*.txt ident\n"
    product = dict.fromkeys(["a.c", "a.js", "pkg/__init__.py", "pkg/types.py", "fresh.py"], "\n") | {
        ".gitignore": "dist\n"
    }
    parts = Work(tmp_path, base, settings | product).parts("make test")
    assert (set(parts.settings), set(parts.product), parts.tests) == (set(settings), set(product), [])


def test_a_file_that_becomes_a_link_and_a_rule_that_hides_a_file_are_settings(tmp_path):
    work = Work(tmp_path, {**BASE, "old.py": ""}, {"app.py": None, ".gitignore": "old.py\n"})
    (work.repo.path / "app.py").symlink_to("tests/test_app.py")
    work.commit = work.repo.commit()
    assert work.parts().settings == [".gitignore", "app.py"]


def test_a_script_that_judges_is_harness_and_the_program_that_it_calls_is_not(tmp_path):
    base = {
        "ci.sh": "pytest\npython scripts/audit.py\n",
        "scripts/audit.py": "",
        "smoke.sh": "python calc.py 2 | grep 4\n",
        "calc.py": "",
    }
    work = Work(tmp_path, base, edited(base))
    assert work.parts("sh ci.sh").settings == ["ci.sh", "scripts/audit.py"]
    parts = work.parts("sh smoke.sh")
    assert (parts.tests, parts.settings) == (["smoke.sh"], [])


def test_a_manifest_that_cannot_be_parsed_is_settings(tmp_path):
    parts = Work(tmp_path, {"package.json": "{}"}, {"package.json": b"{\xff", "a.py": b"\xff>>> \0"}).parts("npm test")
    assert (parts.settings, parts.product) == (["package.json"], ["a.py"])
