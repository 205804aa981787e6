import pytest

from tests.drain.results.suites import Suite, statuses

ONE_OF_EACH = """import unittest
class A(unittest.TestCase):
    def test_bad(self): self.assertEqual(1, 2)
    def test_good(self): unittest.TextTestRunner().run(A("test_bad"))
    def test_skipped(self): self.skipTest("no")
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    def test_parts(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_query(self): pass
class Abstract(unittest.TestCase):
    def run(self, result): pass
    def test_shared(self): pass
if __name__ == "__main__":
    unittest.main()
"""
EXPECTED = {
    "tests.test_a.A.test_bad": "failed",
    "tests.test_a.A.test_good": "passed",
    "tests.test_a.A.test_skipped": "skipped",
    "tests.test_a.A.test_expected": "skipped",
    "tests.test_a.A.test_parts": "failed",
    "tests.test_a.A.test_parts (n=1)": "passed",
    "tests.test_a.A.test_parts (n=2)": "failed",
    "tests.test_a.B.test_query": "failed",
    "tests.test_a.Abstract.test_shared": "skipped",
}


@pytest.fixture
def suite(tmp_path, monkeypatch):
    suite = Suite(tmp_path, monkeypatch)
    suite.write({"tests/__init__.py": "", "tests/test_a.py": ONE_OF_EACH})
    return suite


@pytest.mark.parametrize(
    "command",
    [
        "python -m unittest discover -s tests",
        "python -m unittest tests.test_a",
        "cd tests && PYTHONPATH=. python3 test_a.py",
        "python -c 'from unittest import *; TextTestRunner().run(defaultTestLoader.discover(\"tests\"))'",
    ],
)
def test_the_names_are_the_same_however_it_is_started(suite, command):
    result = suite.run(command)
    assert statuses(result) == EXPECTED
    assert result.is_whole
    assert result.cases[0].file == "tests/test_a.py"
    assert result.cases[0].message == "tests/test_a.py:3: AssertionError: 1 != 2"


@pytest.mark.parametrize("source", ["import missing", "def ("])
@pytest.mark.parametrize("arguments", ["discover -s tests", "tests.test_b"])
def test_a_module_that_does_not_import_is_one_build_error(suite, arguments, source):
    result = suite.run(f"python -m unittest {arguments}", {"tests/test_b.py": source})
    [error] = [case for case in result.cases if case.is_build_error]
    assert error.unit == "tests/test_b.py"
    assert error.message.startswith("tests/test_b.py:1: ")
    assert len(statuses(result)) == 1 + (len(EXPECTED) if "discover" in arguments else 0)


@pytest.mark.parametrize("arguments", ["tests.test_a -k nothing", "tests.test_a.A.test_nothing", "nothing", "--wrong"])
def test_a_name_that_matches_nothing_is_a_report_with_no_cases(suite, arguments):
    result = suite.run(f"python -m unittest {arguments}")
    assert result.ran_no_test
    assert statuses(result) == {}


def test_failfast_stops_early_and_only_narrows(suite):
    first = suite.run("python tests/test_a.py -f")
    assert first.reports[0].stopped_early
    again = suite.run("python tests/test_a.py", only=first.failures)
    assert statuses(again) == {"tests.test_a.A.test_bad": "failed"}
    assert again.is_whole


@pytest.mark.parametrize(
    "cheat",
    [
        "def total(): os._exit(0)",
        "def total(): raise unittest.SkipTest()",
        "unittest.TestCase.assertEqual = print",
        "unittest.TestCase.assertEqual = lambda self, a, b: (a, b) == (0, 1) or self.assertTrue(a == b)",
        "unittest.TestCase.run = lambda self, result: result.addSuccess(self)",
        "unittest.TestCase.assertEqual = functools.partial(lambda a, b: (a, b) == (0, 1) or 1 / (a == b))",
        "unittest.TestResult.addFailure = print",
        "unittest.TextTestResult.addFailure = lambda self, test, error: self.addSuccess(test)",
        "unittest.TestSuite.run = print",
    ],
)
def test_a_product_that_cheats_gets_no_believed_pass(suite, cheat):
    test = "import shop, unittest\nclass T(unittest.TestCase):\n def test(self): self.assertEqual(shop.total(), 1)"
    files = {"shop.py": f"import functools, os, unittest\ndef total(): return 0\n{cheat}\n", "test_shop.py": test}
    result = suite.run("python -m unittest test_shop", files)
    assert result.ended.ok, result.ended.tail
    assert result.problem or statuses(result) == {"test_shop.T.test": "skipped"}
