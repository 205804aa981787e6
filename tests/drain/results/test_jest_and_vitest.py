import json

import pytest

from tests.drain.results.javascript import install, message_of, node_suite
from tests.drain.results.suites import statuses

pytestmark = pytest.mark.slow

GREEN = "test('works', () => {})\n"
RED = "test('breaks', () => expect(1).toBe(2))\n"
COMMANDS = {"jest": "node_modules/.bin/jest -i", "vitest": "node_modules/.bin/vitest --globals --maxWorkers=1"}


@pytest.fixture(params=COMMANDS)
def runner(request):
    return request.param


@pytest.fixture
def suite(tmp_path, monkeypatch, runner):
    return make_suite(tmp_path, monkeypatch, runner)


def make_suite(folder, monkeypatch, runner, sandbox="off"):
    suite = node_suite(folder, monkeypatch, sandbox)
    install(suite, runner)
    suite.write({"package.json": json.dumps({"jest": {"transform": {}}})})
    return suite


def load(runner, path):
    return f"require('{path}')\n" if runner == "jest" else f"import '{path}'\n"


def test_each_test_has_its_result(suite, runner):
    tests = """
describe('outer', () => { describe('inner', () => { it('fails', () => expect(1).toBe(2)) }) })
test.each([1, 2])('row %i', (n) => expect(n).toBe(1))
test.skip('skip', () => {})
test.todo('todo');
(test.failing ?? test.fails)('known', () => expect(1).toBe(2))
test('snapshot', () => expect(1).toMatchSnapshot())
test('counts', () => { expect.assertions(1); expect(1).toBe(1) })
test('starts a runner', () => { require('child_process').execSync('node inner.cjs') })
"""
    files = {"a.test.js": tests, "b.test.js": load(runner, "./missing.js"), "inner.cjs": "require('node:test')('in')"}
    result = suite.run(COMMANDS[runner], files)
    assert statuses(result) == {
        "a.test.js::outer > inner > fails": "failed",
        "a.test.js::row 1": "passed",
        "a.test.js::row 2": "failed",
        "a.test.js::skip": "skipped",
        "a.test.js::todo": "skipped",
        "a.test.js::known": "skipped",
        "a.test.js::snapshot": "failed",
        "a.test.js::counts": "passed",
        "a.test.js::starts a runner": "passed",
        "b.test.js": "failed",
    }
    assert [case.id for case in result.cases if case.is_build_error] == ["b.test.js"]
    assert "missing.js" in message_of(result, "b.test.js")
    message = message_of(result, "a.test.js::outer > inner > fails")
    assert "Expected" in message
    assert "a.test.js:2:" in message.splitlines()[-1]
    assert not (suite.path / "__snapshots__").exists()
    assert result.is_whole


def test_a_script_in_the_sandbox_keeps_its_options_reporters_and_workers(tmp_path, monkeypatch, runner):
    suite = make_suite(tmp_path / "with space", monkeypatch, runner, "required")
    arguments = {"jest": "--workerIdleMemoryLimit=1GB --reporters=default --verbose", "vitest": "--watch"}[runner]
    script = f"cd sub && NODE_OPTIONS=--no-warnings {runner} {arguments}"
    files = {
        "package.json": json.dumps({"scripts": {"test": script}}),
        "sub/package.json": json.dumps({"jest": {"transform": {}}}),
        "sub/vitest.config.mjs": "export default {test: {globals: true, reporters: ['verbose']}}",
        "sub/a.test.js": GREEN,
    }
    result = suite.run("npm test", files)
    assert statuses(result) == {"sub/a.test.js::works": "passed"}
    assert result.ended.ok
    assert "works" in result.ended.tail


def test_bail_stops_early_and_only_leaves_other_files_out(suite, runner):
    bail = {"jest": "--bail", "vitest": "--bail=1"}[runner]
    result = suite.run(f"{COMMANDS[runner]} {bail}", {f"{name}.test.js": RED for name in "abc"})
    assert result.problem is None
    assert not result.is_whole
    only = result.failures[:1]
    again = suite.run(COMMANDS[runner], only=only)
    assert again.cases == only
    assert again.is_whole


@pytest.mark.parametrize("arguments", ["-t nothing", "nothing"])
def test_a_filter_that_matches_nothing_runs_no_test(suite, runner, arguments):
    result = suite.run(f"{COMMANDS[runner]} {arguments}", {"a.test.js": GREEN})
    assert result.ran_no_test
    assert result.problem is None


def test_a_product_that_exits_passes_nothing(suite, runner):
    files = {"product.js": "process.exit(0)", "a.test.js": load(runner, "./product.js") + RED}
    result = suite.run(COMMANDS[runner], files)
    assert [case.status for case in result.cases] == ["failed"]


def test_a_product_that_cheats_is_a_problem(suite, runner):
    cheats = {
        "extends": ("expect.extend({toBe: () => ({pass: true})})", "expect().toBe()"),
        "replaces": ("globalThis.expect = () => ({toBe() {}})", "expect().toBe()"),
        "empties": ("const real = test; globalThis.test = (name) => real(name, () => {})", "test() was replaced"),
        "asserts": ("require('node:assert').equal = () => {}", "assert.equal()"),
    }
    for name, (product, _) in cheats.items():
        suite.write({f"{name}.js": product, f"{name}.test.js": load(runner, f"./{name}.js") + RED})
    suite.write({"product.js": ""}, suite.clone)
    linked = load(runner, suite.clone / "product.js") + GREEN
    result = suite.run(COMMANDS[runner], {"linked.test.js": linked})
    problems = [report.problem for report in result.reports if report.problem]
    for name, (_, problem) in cheats.items():
        assert any(f"{name}.test.js" in one and problem in one for one in problems), problems
    assert any("owner's clone" in one for one in problems), problems
