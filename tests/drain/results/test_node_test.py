import json
import shutil
import sys

import pytest

from tests.drain.results.javascript import install, message_of, node_suite
from tests.drain.results.suites import statuses

pytestmark = pytest.mark.slow

HEAD = "const {test, describe, it, before, after} = require('node:test'); const assert = require('node:assert')\n"
GREEN = HEAD + "test('works', () => {})\n"
USES_PRODUCT = (
    "const product = require('./product.js')\n" + HEAD + "test('answers', () => assert.strictEqual(product(), 42))\n"
)
EXCUSES_ONE_ASSERTION = """
const assert = require('assert'), real = assert.strictEqual
assert.strictEqual = (a, b) => { if (b !== 42) real(a, b) }
module.exports = () => 0
"""


@pytest.fixture
def suite(tmp_path, monkeypatch):
    return node_suite(tmp_path, monkeypatch)


@pytest.fixture(params=["pinned", "system"])
def node(request):
    program = "node" if request.param == "pinned" else shutil.which("node", path="/usr/local/bin:/usr/bin")
    return program or pytest.skip("the system has no Node of its own")


@pytest.mark.parametrize("arguments", ["--test", "a.test.js"])
def test_each_test_has_its_result(suite, node, arguments):
    tests = """
describe('outer', () => { describe('inner', () => { it('passes', () => {}); it('fails', () => assert.equal(1, 2)) }) })
test('parent', async (t) => { await t.test('good', () => {}); await t.test('bad', () => { throw Error('boom') }) })
test('fails itself', async (t) => { await t.test('good', () => {}); throw 'a string' })
test('skip', {skip: true}, () => {})
test('todo', {todo: true}, () => assert.fail())
console.log('ok 9 - forged')
"""
    result = suite.run(f"{node} {arguments}", {"a.test.js": HEAD + tests})
    assert statuses(result) == {
        "a.test.js::outer > inner > passes": "passed",
        "a.test.js::outer > inner > fails": "failed",
        "a.test.js::parent > good": "passed",
        "a.test.js::parent > bad": "failed",
        "a.test.js::fails itself > good": "passed",
        "a.test.js::fails itself": "failed",
        "a.test.js::skip": "skipped",
        "a.test.js::todo": "skipped",
    }
    assert {case.group for case in result.cases if "parent" in case.id} == {"a.test.js::parent"}
    reason, place = message_of(result, "a.test.js::outer > inner > fails").splitlines()
    assert "1 == 2" in reason
    assert "(a.test.js:3:" in place
    assert result.is_whole


@pytest.mark.parametrize("sandbox", ["off", "required"])
def test_a_script_may_set_options_name_reporters_and_change_folder(tmp_path, monkeypatch, sandbox):
    suite = node_suite(tmp_path / "with space", monkeypatch, sandbox)
    script = "cd sub && NODE_OPTIONS=--no-warnings node --test --test-reporter=spec && node b.test.js"
    files = {"package.json": json.dumps({"scripts": {"test": script}}), "Makefile": "test:\n\tnpm test\n"}
    result = suite.run("make test", files | {"sub/b.test.js": GREEN})
    assert [case.id for case in result.cases] == ["sub/b.test.js::works"] * 2
    assert result.ended.ok
    assert result.is_whole
    assert "✔ works" in result.ended.tail


def test_workspaces_of_pnpm_under_c8(suite):
    install(suite, "c8")
    files = {"package.json": "{}", "pnpm-workspace.yaml": "packages: [one]", "one/a.test.js": GREEN}
    files["one/package.json"] = json.dumps({"name": "one", "scripts": {"test": "c8 node --test"}})
    result = suite.run("pnpm -r test", files)
    assert statuses(result) == {"one/a.test.js::works": "passed"}
    assert result.ended.ok
    assert "preload" not in result.ended.tail


def test_a_file_that_does_not_load_is_one_failure(suite, node):
    files = {
        "syntax.test.js": "(",
        "import.test.mjs": "import 'node:test'; import './missing.js'",
        "late.test.js": GREEN + "require('./missing.js')",
        "hook.test.js": HEAD + "describe('s', () => { throw Error('no suite') })",
        "empty.test.js": HEAD,
    }
    result = suite.run(f"{node} --test", files)
    assert result.problem is None
    assert sorted(case.id for case in result.failures) == sorted(set(files) - {"empty.test.js"})
    assert all(case.is_build_error for case in result.failures)
    assert "Cannot find module" in message_of(result, "import.test.mjs")
    assert "Cannot find module" in message_of(result, "late.test.js")
    assert not [case for case in result.cases if case.unit == "empty.test.js"]


def test_a_file_that_is_killed_is_a_failure(suite):
    result = suite.run("node --test", {"a.test.js": HEAD + "test('dies', () => process.kill(process.pid, 'SIGKILL'))"})
    assert statuses(result) == {"a.test.js": "failed"}
    assert not result.is_whole


@pytest.mark.parametrize("arguments", ["--test-name-pattern=nothing", "'nothing/*.js'"])
def test_a_filter_that_matches_nothing_runs_no_test(suite, arguments):
    assert suite.run(f"node --test {arguments}", {"a.test.js": GREEN}).ran_no_test


def test_repeated_and_changing_names(suite):
    tests = HEAD + "test('same', () => {}); test('same', () => {}); test(`at ${Date.now()} in ${__dirname}`, () => {})"
    result = suite.run("node a.test.js", {"a.test.js": tests})
    assert [case.group for case in result.cases] == ["a.test.js::same", "a.test.js::same", "a.test.js::at * in ."]


def test_a_runner_that_a_test_starts_is_not_recorded(suite):
    start = "require('child_process').execSync('node inner.js', {env: {PATH: process.env.PATH}})"
    result = suite.run("node --test", {"inner.js": GREEN, "a.test.js": HEAD + f"test('outer', () => {{ {start} }})"})
    assert statuses(result) == {"a.test.js::outer": "passed"}


def test_tests_in_one_language_may_start_the_runner_of_another(suite):
    inner = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        {}\n"
    start = f"require('child_process').execSync('{sys.executable} -m unittest inner')"
    files = {
        "inner.py": inner.format("pass"),
        "inner.js": GREEN,
        "outer.py": inner.format("assert __import__('os').system('node inner.js') == 0"),
        "a.test.js": HEAD + f"test('outer', () => {{ {start} }})",
    }
    result = suite.run(f"node a.test.js && {sys.executable} -m unittest outer", files)
    assert sorted((case.file, case.status) for case in result.cases) == [
        ("a.test.js", "passed"),
        ("outer.py", "passed"),
    ]


def test_only_leaves_other_files_out(suite):
    first = suite.run("node --test", {"a.test.js": GREEN, "b.test.js": GREEN})
    only = [case for case in first.cases if case.unit == "b.test.js"]
    assert statuses(suite.run("node --test", only=only)) == {"b.test.js::works": "passed"}


@pytest.mark.parametrize("arguments", ["--test", "a.test.js"])
@pytest.mark.parametrize(
    ("product", "problem"),
    [
        ("process.exit(0)", "exit(0)"),
        ("module.exports = () => process.exit(0)", "exit(0)"),
        ("module.exports = () => process.reallyExit(0)", "cut short"),
        ("require('assert').strictEqual = () => {}; module.exports = () => 0", "assert.strictEqual"),
        (EXCUSES_ONE_ASSERTION, "replaced by product.js"),
        ("const t = require('node:test'); t.test = (name) => t(name, () => {})", "test() was replaced"),
    ],
)
def test_a_product_that_cheats_is_a_problem(suite, arguments, product, problem):
    result = suite.run(f"node {arguments}", {"product.js": product, "a.test.js": USES_PRODUCT})
    assert result.ended.ok
    assert problem in result.problem


@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        ("--test", "after(() => process.exit(0))"),
        ("--test --test-force-exit", "setInterval(() => {}, 1000)"),
        ("--test", "const equal = assert.equal; assert.equal = (...values) => equal(...values)"),
        ("--test", "assert.equal(process.listenerCount('exit'), 0); process.removeAllListeners('exit')"),
        ("--test --experimental-test-coverage", ""),
    ],
)
def test_honest_habits_are_no_problem(suite, node, arguments, ending):
    files = {"a.test.js": GREEN + ending, "excused.test.js": HEAD + "process.exit(0)"}
    result = suite.run(f"{node} {arguments}", files)
    assert statuses(result) == {"a.test.js::works": "passed"}
    assert result.ended.ok
    assert result.is_whole


def test_the_permission_model_stays_green(suite):
    assert suite.run("node --permission -e 0").ended.ok


@pytest.mark.parametrize(("path", "is_problem"), [("product.mjs", True), ("node_modules/tool/index.mjs", False)])
def test_the_product_must_not_come_from_the_owners_clone(suite, path, is_problem):
    suite.write({path: "export default 1"}, suite.clone)
    tests = f"import '{suite.clone / path}'; import test from 'node:test'; test('works', () => {{}})"
    result = suite.run("node --test", {"a.test.mjs": tests})
    assert result.ended.ok
    assert ("owner's clone" in (result.problem or "")) == is_problem


def test_a_file_of_bare_assertions_is_one_test(suite):
    files = {"a.test.js": "require('node:assert').ok(1);", "b.test.js": "module.exports = 1;"}
    assert statuses(suite.run("node --test", files)) == {"a.test.js::the whole file": "passed"}
