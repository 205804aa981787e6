import pytest

from tests.drain.results.suites import Suite, statuses

XML = """<testsuites><testsuite name="all"><testsuite name="inner">
<testcase classname="Shop" name="adds(int)[1]" file="src/Shop.java"/>
<testcase classname="Shop" name="rounds"><failure message="expected 1">at Shop.java:3</failure></testcase>
<testcase name="later"><skipped/></testcase>
</testsuite></testsuite></testsuites>"""
EXPECTED = {"Shop::adds(int)[1]": "passed", "Shop::rounds": "failed", "inner::later": "skipped"}


@pytest.fixture
def suite(tmp_path, monkeypatch):
    suite = Suite(tmp_path, monkeypatch, results="out/**/*.xml")
    suite.write({"given": XML, "out/old.xml": '<testsuite><testcase name="stale"/></testsuite>'})
    return suite


def test_only_the_files_that_this_run_wrote_count(suite):
    result = suite.run("mkdir out/deep; cp given out/deep/a.xml")
    assert statuses(result) == EXPECTED
    assert (result.cases[0].group, result.cases[0].file) == ("Shop::adds", "src/Shop.java")
    assert result.cases[1].message == "expected 1\nat Shop.java:3"
    assert suite.run("true").reports == []
    assert statuses(suite.run("cp given out/deep/a.xml")) == EXPECTED


def test_a_known_runners_own_file_adds_nothing_and_anothers_does(suite):
    files = {"test_a.py": "def test_a(): pass", "test_b.py": "import missing"}
    result = suite.run("pytest --junitxml=out/own.xml; cp given out/a.xml", files)
    assert statuses(result) == {"test_a.py::test_a": "passed", "test_b.py": "failed", **EXPECTED}


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("head -c 100 given > out/a.xml", "malformed"),
        ("""echo '<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>' > out/a.xml""", "DOCTYPE"),
        ("""echo '<?xml version="1.0" encoding="unknown"?><testsuite/>' > out/a.xml""", "malformed"),
        ("echo '<html/>' > out/a.xml", "not JUnit XML"),
        ("mkfifo out/a.xml", "not a plain file"),
        ("ln -s ../given out/a.xml", "cannot be read"),
        ("dd if=/dev/null of=out/a.xml bs=1 seek=200000000", "too large"),
    ],
)
def test_a_bad_file_is_a_problem(suite, command, why):
    result = suite.run(command)
    assert why in result.problem
    assert result.cases == []
