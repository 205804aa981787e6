"""Which of CI's tests `check` reaches, and which of the rest are work."""

import json

import pytest

from lenses.scan import scan
from tests.lenses.helpers import target

CI = ".github/workflows/ci.yml"
TESTS = {"tests/unit/test_a.py": "", "tests/slow/test_b.py": "", "Makefile": "check:\n\tpytest tests/unit\n"}
SLOW = "pytest tests/slow"


def workflow(run=SLOW, job="runs-on: ubuntu-latest", step="", on="push"):
    return f"on: {on}\njobs:\n  test:\n    {job}\n    steps:\n      - run: {json.dumps(run)}\n        {step}\n"


def look(repo, files, check="make check"):
    repo.commit(TESTS | files)
    plain = target(repo.path)
    plain.project.check = check
    return scan(plain, ["ci-only-test"])


def verdicts(repo, files, check="make check"):
    seen = look(repo, files, check)
    return ["report" if finding.report else "file" for finding in seen.findings] + ["skip" for _ in seen.skips]


def package(**scripts):
    return json.dumps({"scripts": scripts})


NOX = "import nox\n@nox.session\ndef tests(session):\n    session.run('pytest', *(session.posargs or ['PATH']))\n"
GATES = [
    ("make", "Makefile", "T ?= PATH\nall: lint unit\nlint:\n\truff check\nunit:\n\t@uv run pytest \\\n\t  $(T)\n"),
    ("make a", "Makefile", "a:\r\n\t$(MAKE) run-b\r\nrun-%:\r\n\tcd tests && pytest ../PATH\r\n"),
    ("npm test", "package.json", package(pretest="npm run py -- PATH", py="pytest", test="eslint .")),
    ("pnpm check", "package.json", package(check="run-s t:*", **{"t:py": "pytest PATH"})),
    ("just ci", "justfile", "dir := 'PATH'\nci: (py '-q')\n\npy *args:\n    pytest {{ args }} {{dir}}\n"),
    ("tox", "tox.ini", "[tox]\nenvlist=py{311,312}-a\n[testenv]\ncommands=\n a: pytest {posargs:PATH}\n b: pytest\n"),
    ("tox run -e a", "pyproject.toml", "[tool.tox.env.a]\ncommands = [['pytest', 'PATH']]\n"),
    ("nox -s tests", "noxfile.py", NOX),
    ("ci/go", "ci/go", '#!/bin/sh\ncd "$(dirname "$0")/.."\nrun() {\n python3 -m pytest "$@"\n}\nrun PATH # pytest\n'),
    ("sh go.sh", "go.sh", "cat <<END\npytest\nEND\ncase $1 in\n a|b) echo pytest;;\n *) pytest PATH;;\nesac\n"),
]


@pytest.mark.parametrize(("check", "gate", "text"), GATES)
def test_check_is_followed_through_the_file_that_work_may_change(repo, check, gate, text):
    [finding] = look(repo, {CI: workflow(), gate: text.replace("PATH", "tests/unit")}, check).findings
    assert (finding.file, finding.line, finding.subject) == (CI, 6, SLOW)
    assert (finding.report, finding.locks) == (False, (gate,))
    assert verdicts(repo, {gate: text.replace("PATH", "tests")}, check) == []


@pytest.mark.parametrize(
    ("check", "ci", "expected"),
    [
        ("pytest tests", "uv run --with x coverage run -m pytest -n auto --cov src -v", []),
        ("pytest tests/unit; pytest tests/slow", "pytest", []),
        ("pytest", "python -m unittest discover -s tests/slow", []),
        ("pytest", "pytest tests/slow/test_b.py::test_x -m slow", []),
        ("pytest --ignore tests/slow", "pytest", ["file"]),
        ("pytest --collect-only", "pytest", ["file"]),
        ("pytest -m 'not slow'", "pytest -m slow", ["file"]),
        ("pytest -k one", "pytest", ["report"]),
        ("pytest $$WHICH", SLOW, []),
        ("go test ./...", "go test -race -count 1 ./a/...", []),
        ("go test ./a", "go test ./...", ["file"]),
        ("go test ./...", "go test -tags=integration ./...", ["report"]),
        ("cargo test --all-features", "cargo +nightly test --locked --features x --lib", []),
        ("ruff check", "pip install pytest && echo pytest && sh tests/setup.sh", []),
        ("task test", SLOW, ["skip"]),
        ("task test", "task test", []),
        ("pytest", "task test", ["report"]),
        ("jest a", "npx jest", ["report"]),
        ("jest a", "npx jest b", ["file"]),
        ("$(shell which tool) run", SLOW, ["skip"]),
        ("$(MAKE) check", SLOW, ["skip"]),
    ],
)
def test_commands_are_compared_by_the_tests_that_they_run(repo, check, ci, expected):
    names = "a/a_test.go b/b_test.go a/a.test.js b/b.test.js tests/setup.sh app/testing.py".split()
    files = dict.fromkeys(names, "") | {"Makefile": f"check:\n\t{check}\n"}
    assert verdicts(repo, files | {CI: workflow(ci)}) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"job": "runs-on: windows-latest"},
        {"job": "runs-on: ubuntu-latest\n    services: {db: {image: postgres}}"},
        {"job": "runs-on: ubuntu-latest\n    container: fedora"},
        {"step": "env: {KEY: '${{ secrets.KEY }}'}"},
        {"step": "if: github.ref == 'refs/heads/main'"},
        {"step": "continue-on-error: true"},
        {"run": SLOW + " ${{ inputs.flags }}"},
        {"run": f"docker compose up -d\n{SLOW}"},
        {"on": "workflow_dispatch"},
    ],
)
def test_a_job_that_may_not_run_locally_is_only_reported(repo, options):
    assert verdicts(repo, {CI: workflow(**options)}) == ["report"]


def test_a_check_with_no_file_to_extend_is_reported_and_no_check_is_quiet(repo):
    assert verdicts(repo, {CI: workflow()}, "pytest tests/unit") == ["report"]
    assert verdicts(repo, {}, None) == []


def test_a_matrix_with_a_linux_cell_is_one_order(repo):
    job = "runs-on: ${{ matrix.os }}\n    strategy: {matrix: {os: [macos-14, ubuntu-latest], py: [3.11, 3.12]}}"
    assert verdicts(repo, {CI: workflow(job=job)}) == ["file"]


def test_a_composite_action_is_read_with_its_inputs_and_folder(repo):
    action = "runs:\n  steps:\n    - {run: 'pytest ${{ inputs.dir }}', shell: bash, working-directory: tests}\n"
    ci = workflow("true") + "      - {uses: ./.github/actions/t, with: {dir: slow}}\n"
    [finding] = look(repo, {CI: ci, ".github/actions/t/action.yml": action}).findings
    assert (finding.file, finding.line, finding.subject, finding.report) == (CI, 8, "pytest slow in tests", False)


def test_gitlab_jobs_are_read_through_includes_extends_anchors_and_references(repo):
    files = {
        ".gitlab-ci.yml": "include: /ci/*.yml\n.v: &v {variables: {DIR: slow}}\n"
        "slow: {<<: *v, extends: .base}\ndb: {services: [postgres], script: pytest}\n",
        "ci/base.yml": ".go: {script: [cd tests]}\n.base:\n  image: python:3.12\n  script:\n"
        "    - !reference [.go, script]\n    - pytest $DIR\n",
    }
    found = [(f.file, f.line, f.subject, f.report) for f in look(repo, files).findings]
    assert found == [(".gitlab-ci.yml", 4, "pytest", True), ("ci/base.yml", 6, "pytest slow in tests", False)]


def test_a_gitlab_job_takes_all_of_its_merge_keys_and_the_last_wins(repo):
    parts = ".db: &db {services: [postgres], script: make}\n.slow: &slow {script: pytest tests/slow}\n"
    [finding] = look(repo, {".gitlab-ci.yml": f"{parts}job:\n  <<: *db\n  <<: *slow\n"}).findings
    assert (finding.subject, finding.report) == (SLOW, True)


@pytest.mark.parametrize("text", ["jobs: [", "jobs: &a {x: *a}"])
def test_invalid_yaml_is_a_skip_of_that_file_alone(repo, text):
    seen = look(repo, {CI: workflow(), ".github/workflows/bad.yml": text})
    assert [skip.file for skip in seen.skips] == [".github/workflows/bad.yml"]
    assert [finding.subject for finding in seen.findings] == [SLOW]


@pytest.mark.parametrize(
    "script",
    [
        "style() ( ruff format --check )\nstyle\npytest\n",
        "if [ -z $A ]; then exit 1; else pytest; fi\n",
        "ls | sort | uniq\npytest\ntrue && true\n",
        "out=$(cd tests && python -m pytest)\n",
    ],
)
def test_no_form_of_shell_hides_the_tests_that_check_runs(repo, script):
    assert verdicts(repo, {CI: workflow(), "check.sh": script}, "sh check.sh") == []


def test_a_check_that_cannot_be_parsed_is_a_skip(repo):
    seen = look(repo, {CI: workflow(), "check.sh": "pytest tests/unit\nif true; then\n"}, "sh check.sh")
    assert seen.findings == []
    assert [skip.reason for skip in seen.skips] == [
        "`check` cannot be followed: a script in check.sh cannot be parsed as shell"
    ]


def test_tests_in_or_after_a_ci_script_that_cannot_be_parsed_are_only_reported(repo):
    assert verdicts(repo, {CI: workflow(f"echo a; ; echo b\n{SLOW}")}) == ["report"]
    assert verdicts(repo, {CI: workflow("echo 'a") + f"      - run: {SLOW}\n"}) == ["report"]


def test_the_if_function_of_make_is_no_syntax_error(repo):
    assert verdicts(repo, {CI: workflow(), "Makefile": "check:\n\techo $(if $(A),b,c)\n\tpytest tests/unit\n"}) == [
        "file"
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("tests/*", []),
        ("tests/**/test_b.py", []),
        ("tests/*/test_a.py", ["file"]),
        ("--ignore-glob=*_b.py", ["file"]),
    ],
)
def test_a_glob_selects_the_files_that_it_matches(repo, arguments, expected):
    assert verdicts(repo, {CI: workflow(), "Makefile": f"check:\n\tpytest {arguments}\n"}) == expected


@pytest.mark.parametrize(("pattern", "expected"), [("ci/*.yml", []), ("ci/**.yml", ["file"]), ("ci/*/*.yml", ["file"])])
def test_only_a_double_star_in_a_gitlab_include_crosses_folders(repo, pattern, expected):
    files = {".gitlab-ci.yml": f"include: {pattern}\n", "ci/deep/a.yml": f"job: {{script: {SLOW}}}\n"}
    assert verdicts(repo, files) == expected
