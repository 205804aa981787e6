"""What is read from Makefiles and tox.ini, beside what make and tox themselves run."""

import os
import subprocess

import pytest

from lenses.commands.follow import FollowedScript
from lenses.commands.model import CallContext, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.view import CommitView
from tests.lenses.ci_only_test.test_ci_only_test import CI, verdicts, workflow
from tests.lenses.helpers import target
from tests.tools import need

RUN = "run:\n\t@pytest $(T)\n"
MAKEFILES = [
    ("make run", "T = a\nrun: T = b\n"),
    ("make all", "T = a\nall: T := b\nall: T += c\nall: run\n"),
    ("make all", "T = a\nall: private T = b\nall: run\n"),
    ("make run", "T = a\nr%: T += b\nother: T = c\n"),
    ("make run T=c", "run: T = b\n"),
    ("make run T=c", "override T += b\n"),
    ("make all", "T ?= a\nall: export T = b\nall:\n\t@$(MAKE) -s run\n"),
    ("make all T=b", "T = a\nall:\n\t@$(MAKE) -s run\n"),
    ("make run", "T = a\nifdef FAST\nT = b\nendif\n"),
    ("make run FAST=1", "T = a\nifdef FAST\n  T = b\nelse\n  T = c\nendif\n"),
    ("FAST=1 make run", "T = a\nifndef FAST\nT = b\nendif\n"),
    ("make run", "M = y\nifeq ($(M),x)\nT = a\nelse ifeq '$(M)' \"y\"\nT = b\nelse\nT = c\nendif\n"),
    ("make run", "T = a\nifneq (,$(X))\nifndef Y\nrun: T = b\nendif\nendif\n"),
    ("make all", "N = a.c b.c\nall: $(N:.c=.run)\n%.run:\n\t@pytest $*\n"),
]
TOX = """[tox]
env_list = py3{10-12}, x{1,3-4}-y, own
[testenv]
set_env = WHICH = set
commands =
    py311: pytest middle
    py3{10-11}: pytest old
    py312, x3: pytest {env:WHICH:default}
[shared]
commands = pytest shared
[testenv:own]
base = shared
"""
TOX_RUNS = ["pytest old", "pytest middle", "pytest old", "pytest set", "pytest set", "pytest shared"]


def commands_read(files, command, folder=""):
    followed = FollowedScript(files, ShellScript(command, CallContext(folder)))
    assert not followed.unknowns
    return [run.command for run in followed.runs]


def test_a_makefile_is_read_as_make_runs_it(repo, tmp_path):
    repo.commit({f"{number}/Makefile": text + RUN for number, (_, text) in enumerate(MAKEFILES)})
    (tmp_path / "pytest").write_text('#!/bin/sh\necho pytest "$@"\n')
    (tmp_path / "pytest").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    files = ProjectFiles(CommitView(target(repo.path)))
    for number, (command, text) in enumerate(MAKEFILES):
        real = subprocess.check_output(["sh", "-c", command], cwd=repo.path / str(number), env=env, text=True)
        assert commands_read(files, command, str(number)) == real.splitlines(), text


@pytest.mark.parametrize("condition", ["ifdef CI", "ifeq ($(shell uname),Darwin)"])
def test_a_condition_that_the_machine_decides_gives_no_work_order(repo, condition):
    makefile = f"T = tests\n{condition}\nT = tests/unit\nendif\n{RUN}"
    assert verdicts(repo, {CI: workflow(), "Makefile": makefile}, "make run") == ["report"]


def test_a_test_module_is_the_same_suite_when_run_as_a_script(repo):
    files = {CI: workflow("python test.py"), "test.py": "import unittest\n", "Makefile": "check:\n\tpytest test.py\n"}
    assert verdicts(repo, files) == []


def test_ranges_bases_and_variables_of_tox_are_followed(repo):
    repo.commit({"tox.ini": TOX})
    assert commands_read(ProjectFiles(CommitView(target(repo.path))), "tox") == TOX_RUNS


@pytest.mark.slow
def test_tox_itself_agrees(tmp_path):
    (tmp_path / "tox.ini").write_text(TOX)
    shown = subprocess.check_output([need("tox"), "config", "-k", "commands"], cwd=tmp_path, text=True)
    assert [line[line.index("pytest") :] for line in shown.splitlines() if "pytest" in line] == TOX_RUNS


@pytest.mark.parametrize(
    ("ci", "expected"),
    [
        ("gcc -O2 -c tests/a.c && gcc a.o -o other && ./other", []),
        ("cc -o t tests/b.c && ./t", ["file"]),
        ("cc -fsanitize=address -o t tests/a.c && ./t", ["report"]),
        ("cc -o t tests/b.c", []),
        ("cc -o t main.c && ./t", []),
        ("build/run_tests", ["report"]),
        ("dotnet test -c Release", []),
        ("dotnet test tests/slow", ["report"]),
    ],
)
def test_a_compiled_suite_is_a_suite(repo, ci, expected):
    makefile = "check: t\n\t./t\n\tdotnet test\nt: tests/a.c\n\t$(CC) -o $@ $^\n"
    files = {CI: workflow(ci), "Makefile": makefile, "tests/a.c": "", "tests/b.c": "", "main.c": ""}
    assert verdicts(repo, files) == expected
