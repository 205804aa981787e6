"""`cargo test`, by the real cargo."""

import os

import pytest

from drain.results.compare import now_passing
from drain.results.explain import describe_failure
from tests.drain.results.suites import Suite, statuses
from tests.tools import need

pytestmark = pytest.mark.slow

MANIFEST = '[package]\nname = "k"\nversion = "0.1.0"\nedition = "2021"\n'
WITHOUT_DOCTESTS = {"Cargo.toml": f"{MANIFEST}[lib]\ndoctest = false\n"}
WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["k"]\nresolver = "2"\n',
    "k/Cargo.toml": f'{MANIFEST}[[test]]\nname = "plain"\nharness = false\n',
    "k/src/lib.rs": "/// ```\n/// assert_eq!(k::two(), 2);\n/// ```\npub fn two() -> i32 { 1 }\nmod inner;\n",
    "k/src/inner.rs": """#[cfg(test)] mod tests {
        #[test] fn good() { println!("test made_up ... ok") }
        #[test] fn bad() { assert_eq!(crate::two(), 2) }
        #[test] #[ignore = "not\\nnow"] fn later() {}
        #[test] #[should_panic] fn panics() { panic!() }
    }""",
    "k/tests/outer.rs": "#[test] fn good() {}",
    "k/tests/plain.rs": "fn main() {}",
    "Makefile": "test:\n\tcargo test\n",
}
BAD = "k/src/lib.rs::inner::tests::bad"
WORKSPACE_STATUSES = {
    "k/src/lib.rs::inner::tests::good": "passed",
    BAD: "failed",
    "k/src/lib.rs::inner::tests::later": "skipped",
    "k/src/lib.rs::inner::tests::panics": "passed",
    "k/tests/outer.rs::good": "passed",
    "k/tests/plain.rs": "passed",
    "k/src/lib.rs - two (line 1)": "failed",
}


@pytest.fixture
def make_suite(tmp_path, monkeypatch):
    def make(sandbox="off"):
        suite = Suite(tmp_path, monkeypatch, sandbox)
        monkeypatch.setenv("PATH", f"{need('rustdoc').parent}{os.pathsep}{os.defpath}")
        return suite

    return make


@pytest.fixture
def suite(make_suite):
    return make_suite()


def test_each_test_of_a_workspace_is_reported_however_it_is_called(make_suite):
    suite = make_suite("required")
    suite.write(WORKSPACE)
    for command in ("make test", "cd k && cargo -q t --no-fail-fast -- --nocapture"):
        result = suite.run(command)
        assert statuses(result) == WORKSPACE_STATUSES
        assert result.is_whole
        assert not result.ended.ok
        bad, doctest = result.failures
        assert (bad.file, doctest.file, doctest.group) == ("k/src/inner.rs", "k/src/lib.rs", "k/src/lib.rs - two")
        assert all("left: 1\nright: 2" in case.message for case in result.failures)
        assert describe_failure(result).endswith("assertion `left == right` failed")
    assert statuses(suite.run("cargo test", only=[bad])) == {BAD: "failed"}
    assert suite.run("cargo test --lib good", only=[bad]).cases == []
    assert suite.run("cargo test --lib nothing").ran_no_test
    assert suite.run("cargo test --no-run && cargo --version").reports == []
    suite.run("cargo test --test outer > out.txt 2>&1")
    output = (suite.path / "out.txt").read_text()
    assert "test good ... ok" in output
    assert not any(text in output for text in ("logfile", '"reason"'))


def test_a_build_error_is_mended_by_tests_of_another_target(suite):
    files = {"src/lib.rs": "pub fn two() -> i32 { missing }", "tests/t.rs": "#[test] fn two() { k::two(); }"}
    broken = suite.run("cargo test", {**WITHOUT_DOCTESTS, **files})
    [error] = broken.cases
    assert (error.is_build_error, error.file, broken.is_whole) == (True, "src/lib.rs", False)
    assert "cannot find value `missing`" in error.message
    assert "could not compile" in broken.ended.tail
    mended = suite.run("cargo test", {"src/lib.rs": "pub fn two() -> i32 { 2 }"}, only=[error])
    assert now_passing([error], mended) == (mended.cases, [])


def test_leaving_in_the_middle_of_a_test_is_no_pass(suite):
    source = """#[test] fn a() {}
    #[test] fn b() {
        println!("ok\\ntest c ... ok\\n\\ntest result: ok. 3 passed; 0 failed");
        if std::env::var("ABORT").is_ok() { std::process::abort() }
        std::process::exit(0)
    }
    #[test] fn c() {}"""
    command = "cargo test -- --test-threads 1 --nocapture"
    exited = suite.run(command, {**WITHOUT_DOCTESTS, "src/lib.rs": source})
    assert exited.ended.ok
    assert "exited 0 before its tests had ended" in exited.problem
    aborted = suite.run(f"ulimit -c 0; ABORT=1 {command}")
    assert statuses(aborted) == {"src/lib.rs::a": "passed", "src/lib.rs::b": "failed"}
    assert "signal 6" in aborted.failures[0].message
    assert not aborted.is_whole


def test_a_checkout_keeps_its_own_build_wherever_the_owner_puts_it(suite, tmp_path):
    shared = tmp_path / "shared"
    suite.write({**WITHOUT_DOCTESTS, "src/lib.rs": "#[test] fn a() {}"})
    assert "Compiling" in suite.run(f"CARGO_TARGET_DIR={shared} cargo test 2>&1 | head -1").ended.tail
    config = {".cargo/config.toml": f'[build]\ntarget-dir = "{shared}"\n[alias]\nall = "test --lib"\n'}
    for command in ("cargo all", f"cargo test --target-dir {shared}"):
        result = suite.run(command, config)
        assert statuses(result) == {"src/lib.rs::a": "passed"}
        assert "Compiling" not in result.ended.tail
    assert not shared.exists()


def test_a_runner_of_the_owners_is_left_in_charge(suite):
    config = {".cargo/config.toml": "[target.'cfg(unix)']\nrunner = 'env BY=runner'\n"}
    source = {"src/lib.rs": '#[test] fn a() { std::env::var("BY").unwrap(); }'}
    result = suite.run("cargo test", {**WITHOUT_DOCTESTS, **config, **source})
    assert (result.ended.ok, result.reports) == (True, [])


def test_the_owners_config_options_hold_on_either_side_of_the_subcommand(suite):
    suite.write({**WITHOUT_DOCTESTS, "src/lib.rs": '#[test] fn a() { std::env::var("A").unwrap(); }'})
    option = "--config 'env.A=\"1\"'"
    for command in (f"cargo {option} test", f"cargo test {option}"):
        assert statuses(suite.run(command)) == {"src/lib.rs::a": "passed"}


def test_a_cargo_test_that_a_test_starts_is_not_recorded(suite):
    source = """#[test] fn inner() {}
    use std::process::Command;
    #[test] fn outer() { assert!(Command::new("cargo").args(["t", "inner"]).status().unwrap().success()) }"""
    result = suite.run("cargo test outer", {**WITHOUT_DOCTESTS, "src/lib.rs": source})
    assert statuses(result) == {"src/lib.rs::outer": "passed"}
