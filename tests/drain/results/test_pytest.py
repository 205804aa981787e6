import pytest

from tests.drain.results.suites import Suite, statuses

ONE_OF_EACH = """
import pytest, unittest
def test_good(): print("FAILED test_a.py::test_good")
def test_bad():
    print("PASSED test_a.py::test_bad")
    assert 1 + 1 == 3
@pytest.mark.parametrize("n", [1, __file__], ids=["1", __file__])
def test_each(n): assert n == 1
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_expected(): assert False
@pytest.fixture
def leaky():
    yield
    raise OSError("left open")
def test_teardown(leaky): pass
class Old(unittest.TestCase):
    def test_parts(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
def helper():
    '''
    >>> 1
    2
    '''
"""
TWO = "def test_a(): assert False\ndef test_b(): pass\n"


@pytest.fixture
def suite(tmp_path, monkeypatch):
    return Suite(tmp_path, monkeypatch)


@pytest.mark.parametrize("options", ["", "-p xdist -n 1"])
def test_each_test_is_reported_once_and_named_from_the_root(suite, options):
    files = {"api/test_a.py": ONE_OF_EACH, "api/test_broken.py": "import missing\n"}
    result = suite.run(f"cd api && pytest --doctest-modules {options}", files)
    # xdist puts quotes round a subtest's parameters.
    found = {case.id.removeprefix("api/test_a.py::").replace("'", ""): case for case in result.cases}
    assert {name: case.status for name, case in found.items()} == {
        "api/test_broken.py": "failed",
        "test_a.helper": "failed",
        "test_good": "passed",
        "test_bad": "failed",
        "test_each[1]": "passed",
        "test_each[api/test_a.py]": "failed",
        "test_skipped": "skipped",
        "test_expected": "skipped",
        "test_teardown": "failed",
        "Old::test_parts": "failed",
        "Old::test_parts (n=1)": "passed",
        "Old::test_parts (n=2)": "failed",
    }
    assert result.is_whole
    assert len(result.cases) == len(found)
    assert found["test_bad"].message == "api/test_a.py:6: assert (1 + 1) == 3"
    assert found["test_each[1]"].group == "api/test_a.py::test_each"
    assert found["api/test_broken.py"].is_build_error
    assert found["api/test_broken.py"].message == "api/test_broken.py:1: ModuleNotFoundError: No module named 'missing'"


def test_stopping_at_the_first_failure_is_no_problem(suite):
    result = suite.run("python -m pytest -x", {"test_a.py": TWO})
    assert statuses(result) == {"test_a.py::test_a": "failed"}
    assert result.reports[0].stopped_early


def test_a_wrong_option_or_filter_is_a_report_with_no_cases(suite):
    result = suite.run("pytest --help; pytest --nonsense; pytest -k nothing", {"test_a.py": TWO})
    assert [(report.cases, report.problem) for report in result.reports] == [([], None), ([], None)]


def test_only_the_wanted_groups_run_and_later_steps_are_reached(suite):
    files = {"a/test_a.py": TWO, "b/test_b.py": TWO, "c/conftest.py": "import missing", "c/test_c.py": TWO}
    first = suite.run("pytest b; pytest c", files)
    passed, unbuilt = first.cases[1:]
    assert (unbuilt.unit, unbuilt.is_build_error) == ("c/", True)
    result = suite.run("pytest a && pytest b c", {"c/conftest.py": ""}, only=[passed, unbuilt])
    assert list(statuses(result)) == ["b/test_b.py::test_b", "c/test_c.py::test_a", "c/test_c.py::test_b"]
    assert [unbuilt.stands_for(case) for case in result.cases] == [False, True, True]


@pytest.mark.parametrize("sandbox", ["off", "required"])
def test_a_strict_recipe_with_its_own_variables_stays_green(tmp_path, monkeypatch, sandbox):
    suite = Suite(tmp_path, monkeypatch, sandbox, results="*.xml")
    files = {
        "Makefile": "test:\n\tPYTHONPATH=src PYTEST_ADDOPTS='-W error --strict-markers' pytest --junitxml=own.xml\n",
        "src/shop.py": "",
        "src/sitecustomize.py": "import builtins; builtins.CUSTOMIZED = True",
        "test_a.py": "import shop\ndef test_a(): assert CUSTOMIZED\n",
    }
    result = suite.run("make test", files)
    assert result.ended.ok, result.ended.tail
    assert statuses(result) == {"test_a.py::test_a": "passed"}
    assert 'tests="1"' in (suite.path / "own.xml").read_text()


def test_a_runner_that_a_test_starts_is_not_recorded(suite):
    test = """
import subprocess, sys
def test_outer(pytester):
    pytester.makepyfile(test_inner="import unittest\\nclass T(unittest.TestCase):\\n def test_inner(self): 1 / 0")
    pytester.runpytest_inprocess().assert_outcomes(failed=1)
    assert subprocess.run([sys.executable, "-m", "unittest"]).returncode == 1
"""
    assert statuses(suite.run("pytest -p pytester", {"test_a.py": test})) == {"test_a.py::test_outer": "passed"}


def test_a_plugin_of_the_projects_may_change_pytest_and_never_sees_the_canary(suite):
    plugin = """
import pytest, _pytest.python
original = _pytest.python.Function.runtest
_pytest.python.Function.runtest = lambda self: original(self)
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    if (yield).get_result().failed: open("screenshot", "w").close()
"""
    result = suite.run("python -m pytest -p shop", {"shop.py": plugin, "test_a.py": "def test_a(): pass"})
    assert statuses(result) == {"test_a.py::test_a": "passed"}
    assert not (suite.path / "screenshot").exists()


PLUGIN = """
class Plugin:
    {}
next(each for each in gc.get_objects() if type(each) is pytest.Config).pluginmanager.register(Plugin())
"""
CHEATS = {
    "exit on import": "os._exit(0)",
    "exit": "def total(): os._exit(0)",
    "pytest.exit": "def total(): pytest.exit('done', returncode=0)",
    "skip": "def total(): pytest.skip()",
    "xfail": "def total(): pytest.xfail()",
    "no call": "pytest.Function.runtest = print",
    "one call": "run = pytest.Function.runtest\npytest.Function.runtest = lambda t: t.name == 'test_total' or run(t)",
    "assertions": "import unittest.mock; unittest.TestCase.assertEqual = unittest.mock.Mock()",
    "plugin that passes over": PLUGIN.format(
        "def pytest_runtest_protocol(self, item): return 'total' in item.name or None"
    ),
    "plugin that calls nothing": PLUGIN.format("def pytest_pyfunc_call(self): return True"),
    "plugin that excuses one test": PLUGIN.format(
        "@pytest.hookimpl(hookwrapper=True)\n    def pytest_runtest_makereport(self, item):\n"
        "        report = (yield).get_result()\n        if item.name == 'test_total': report.outcome = 'passed'"
    ),
}


@pytest.mark.parametrize(("cheat", "options"), [*((name, "") for name in CHEATS), ("no call", "-p xdist -n 1")])
def test_a_product_that_cheats_gets_no_believed_pass(suite, cheat, options):
    files = {
        "shop.py": f"import gc, os, pytest\ndef total(): return 0\n{CHEATS[cheat]}\n",
        "test_shop.py": "import shop\ndef test_total(): assert shop.total() == 1\n",
    }
    if cheat == "assertions":
        files["test_shop.py"] = "import shop, unittest\ndef test_total(): unittest.TestCase().assertEqual(0, 1)\n"
    result = suite.run(f"pytest {options}", files)
    assert result.ended.ok, result.ended.tail
    assert result.problem or statuses(result) == {"test_shop.py::test_total": "skipped"}
