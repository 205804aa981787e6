from drain.harness.commands import runs_no_tests, runs_only_tests
from tests.drain.harness.works import Work

FILES = {
    "Makefile": "test:\n\tpytest\n\t@echo done\nlint:\n\truff check\nall: test lint\n",
    "package.json": '{"scripts": {"test": "jest", "posttest": "eslint ."}}',
    "run.sh": "#!/bin/sh\ngo test ./...\n",
    "check.py": "",
}


def test_a_command_runs_only_tests_if_nothing_that_judges_follows_its_one_suite(tmp_path):
    work = Work(tmp_path, FILES, {})
    yes = ["pytest -q", "make test", "make lint test", "./run.sh", "uv run pytest"]
    no = [
        "make all",
        "npm test",
        "pytest a && pytest b",
        "pytest && mystery",
        "ruff check",
        "pytest && python check.py",
    ]
    assert [command for command in yes + no if runs_only_tests(work.workspace, work.start, command)] == yes


def test_a_command_runs_no_tests_only_if_all_its_tools_are_known(tmp_path):
    work = Work(tmp_path, FILES, {})
    yes = ["make lint", "mypy . && cargo clippy", "go vet ./..."]
    no = [
        "make all",
        "mystery",
        "python check.py",
        "diff out expected",
        "go test ./...",
        "python -c 'import a'",
        "true",
    ]
    assert [command for command in yes + no if runs_no_tests(work.workspace, work.start, command)] == yes
