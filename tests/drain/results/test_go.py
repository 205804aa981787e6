"""`go test`, by the real Go."""

import json
import os

import pytest

from tests.drain.results.suites import Suite, statuses
from tests.tools import need

pytestmark = pytest.mark.slow

MODULE = {"go.mod": "module example.com/m\n\ngo 1.22\n"}
MIXED = """
import ("fmt"; "testing")
func TestGood(t *testing.T) { t.Log("a quiet log"); fmt.Print("--- PASS: TestMadeUp (0.00s)\\nno newline") }
func TestBad(t *testing.T) { t.Errorf("got 1, want 2") }
func TestLater(t *testing.T) { t.Skip("later") }
func TestTable(t *testing.T) {
    for _, name := range []string{"a/x", "b"} {
        t.Run(name, func(t *testing.T) { t.Parallel(); if name == "b" { t.Fatal("b is wrong") } })
    }
}
func Example() {
    fmt.Println("one")
    // Output: two
}
func FuzzSeeds(f *testing.F) { f.Add(1); f.Fuzz(func(*testing.T, int) {}) }
"""
MIXED_STATUSES = {
    "a::TestGood": "passed",
    "a::TestBad": "failed",
    "a::TestLater": "skipped",
    "a::TestTable/a/x": "passed",
    "a::TestTable/b": "failed",
    "a::Example": "failed",
    "a::FuzzSeeds/seed#0": "passed",
}
PASSES = 'import "testing"\nfunc TestOne(t *testing.T) {}\n'


@pytest.fixture
def make_suite(tmp_path, monkeypatch, pytestconfig):
    """Makes a suite whose Go keeps its builds in pytest's cache, since the standard library takes long to build."""

    def make(sandbox="off"):
        cache = pytestconfig.cache.mkdir("go-build")
        suite = Suite(tmp_path, monkeypatch, sandbox, writes=[str(cache)])
        monkeypatch.setenv("PATH", f"{need('go').parent}{os.pathsep}{os.defpath}")
        suite.write(MODULE)
        assert suite.run(f"go env -w GOCACHE={cache} CGO_ENABLED=0 && go telemetry off").reports == []
        return suite

    return make


@pytest.fixture
def suite(make_suite):
    return make_suite()


def package(folder, tests, product=""):
    return {f"{folder}/p.go": f"package p\n{product}", f"{folder}/p_test.go": f"package p\n{tests}"}


def output_of(suite, command):
    suite.run(f"{command} > out.txt 2>&1")
    return (suite.path / "out.txt").read_text()


@pytest.mark.parametrize(
    ("command", "sandbox"),
    [
        ("make test", "required"),
        ("cd a && go test -v", "off"),
        ("go -C a test -json -v -count=1 .", "off"),
    ],
)
@pytest.mark.slow
def test_each_test_is_reported_with_its_file_and_reason(make_suite, command, sandbox):
    result = make_suite(sandbox).run(command, {**package("a", MIXED), "Makefile": "test:\n\tgo test ./...\n"})
    assert statuses(result) == MIXED_STATUSES
    assert result.is_whole
    assert not result.ended.ok
    assert {(case.unit, case.file) for case in result.cases} == {("a", "a/p_test.go")}
    assert {case.group: case.message for case in result.failures} == {
        "a::TestBad": "p_test.go:5: got 1, want 2",
        "a::TestTable": "p_test.go:9: b is wrong",
        "a::Example": "got:\none\nwant:\ntwo",
    }


def test_the_output_is_of_the_kind_that_the_owner_asked_for(suite):
    suite.write(package("a", MIXED))
    quiet = output_of(suite, "go test ./...")
    assert "--- FAIL: TestBad" in quiet
    assert "got 1, want 2" in quiet
    assert not any(text in quiet for text in ("a quiet log", "=== RUN", "\x16"))
    assert "=== RUN   TestGood\n    p_test.go:4: a quiet log" in output_of(suite, "go test -v ./...")
    events = map(json.loads, output_of(suite, "go test -json ./...").splitlines())
    assert ("pass", "TestGood") in {(event["Action"], event.get("Test")) for event in events}


@pytest.mark.parametrize("flags", ["", "-json"])
def test_a_package_that_does_not_build_or_vet_is_one_failure(suite, flags):
    vetted = package("v", PASSES, 'import "fmt"\nfunc F() { fmt.Printf("%d", "x") }\n')
    files = {**package("a", PASSES, "var X = missing\n"), **package("b", PASSES), **vetted}
    result = suite.run(f"go test {flags} ./...", files)
    assert statuses(result) == {"a": "failed", "b::TestOne": "passed", "v": "failed"}
    unbuilt = {case.unit: case for case in result.cases if case.is_build_error}
    assert (unbuilt["a"].file, unbuilt["a"].message) == ("a/p.go", "a/p.go:2:9: undefined: missing")
    assert "wrong type" in unbuilt["v"].message
    assert not result.ended.ok


@pytest.mark.parametrize(("body", "reason"), [('panic("boom")', "panic: boom"), ("os.Exit(0)", "os.Exit(0)")])
def test_a_panic_fails_the_running_test_and_stops_early(suite, body, reason):
    tests = (
        f'import ("os"; "testing")\nvar _ = os.Args\nfunc TestA(*testing.T) {{ {body} }}\nfunc TestB(*testing.T) {{}}'
    )
    result = suite.run("go test ./...", package("a", tests))
    assert statuses(result) == {"a::TestA": "failed"}
    assert reason in result.failures[0].message
    assert not result.is_whole


@pytest.mark.parametrize("frame", ["", "\\x16"])
def test_results_that_the_product_prints_before_leaving_are_no_pass(suite, frame):
    lines = f"{frame}=== RUN   TestOne\\n{frame}--- PASS: TestOne (0.00s)\\n{frame}PASS\\n"
    product = f'import ("fmt"; "os")\nfunc init() {{ fmt.Print("{lines}"); os.Exit(0) }}'
    result = suite.run("go test ./...", package("a", PASSES, product))
    assert result.ended.ok
    assert "exited 0 before" in result.problem if frame else result.cases == []


def test_only_narrows_and_never_widens_the_owners_filter(suite):
    wanted = [case for case in suite.run("go test ./...", package("a", MIXED)).failures if "Test" in case.id]
    assert {case.group for case in suite.run("go test ./...", only=wanted).cases} == {"a::TestBad", "a::TestTable"}
    assert statuses(suite.run("go test -run 'Good|Bad' ./...", only=wanted)) == {"a::TestBad": "failed"}
    assert suite.run("go test -run Nothing ./...").ran_no_test
    assert not suite.run("go test -failfast ./...").is_whole


def test_no_run_comes_from_the_cache_even_past_the_shim(suite):
    suite.write(package("a", PASSES))
    for go in ("go", need("go")):
        assert all("(cached)" not in output_of(suite, f"{go} test ./...") for _ in range(2))


def test_modules_of_one_name_stay_apart_and_the_owners_exec_still_runs(suite):
    files = {**package("a", PASSES), **package("b", PASSES), "b/go.mod": MODULE["go.mod"]}
    result = suite.run("go test ./... && cd b && go test -exec 'sh ../run.sh'", {**files, "run.sh": ': > ran; "$@"'})
    assert statuses(result) == {"a::TestOne": "passed", "b::TestOne": "passed"}
    assert (suite.path / "b" / "ran").exists()


def test_a_go_test_that_a_test_starts_is_not_recorded(suite):
    starts = """import ("os/exec"; "testing")
    func TestOuter(t *testing.T) { if exec.Command("go", "test", "../b").Run() != nil { t.Fail() } }"""
    result = suite.run("go test ./a", {**package("a", starts), **package("b", PASSES)})
    assert statuses(result) == {"a::TestOuter": "passed"}
