"""Hooks that look installed, beside what git does with them."""

import subprocess

import pytest

from tests.lenses.stale_gate.test_stale_gate import DECLARED, FAIL, is_blocked, look, mend, set_up, verdicts

STUB = '#!/bin/sh\n. "$(dirname "$0")/h"\n'
HELPER = 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\n'


def put(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(script.encode())
    path.chmod(0o755)


def test_a_stub_that_another_tool_overwrote_is_put_back_only_with_approval(repo):
    stub = set_up(repo, "husky")
    put(stub, "#!/bin/sh\ngit status --short\n")
    assert (is_blocked(repo), verdicts(repo)) == (False, ["approval"])
    mend(repo)
    assert (is_blocked(repo), verdicts(repo)) == (True, [])


@pytest.mark.parametrize("folder", [".vite-hooks", "tools/dev/git"])
def test_any_folder_counts_if_git_looks_for_its_stubs(repo, folder):
    repo.commit({f"{folder}/pre-commit": FAIL, ".gitignore": "_\n"})
    repo.git("config", "core.hooksPath", f"{folder}/_")
    assert (is_blocked(repo), verdicts(repo)) == (False, ["report"])
    put(repo.path / folder / "_/pre-commit", STUB)
    put(repo.path / folder / "_/h", HELPER)
    assert (is_blocked(repo), verdicts(repo)) == (True, [])


def test_a_folder_with_an_unusual_name_counts_only_if_git_looks_there(repo):
    repo.commit({"scripts/pre-commit": FAIL})
    assert verdicts(repo) == []
    repo.git("config", "core.hooksPath", "scripts")
    assert (is_blocked(repo), verdicts(repo)) == (False, ["report"])


@pytest.mark.parametrize(
    "script", ["exit 0\nsh hooks/pre-commit\n", "echo to stop this, delete .git/hooks/pre-commit\n"]
)
def test_a_script_that_only_names_the_hook_does_not_run_it(repo, script):
    repo.commit({"hooks/pre-commit": FAIL})
    put(repo.path / ".git/hooks/pre-commit", f"#!/bin/sh\n{script}")
    assert (is_blocked(repo), verdicts(repo)) == (False, ["approval"])


@pytest.mark.parametrize(("first_line", "cause"), [("#!/gone/sh", "/gone/sh is missing"), ("#!/bin/sh\r", "carriage")])
def test_a_hook_that_cannot_start_is_reported(repo, first_line, cause):
    repo.commit(DECLARED["folder"])
    put(repo.path / ".git/hooks/pre-commit", f"{first_line}\nsh .githooks/pre-commit\n")
    ran = subprocess.run(["git", "commit", "--allow-empty", "-m", "Try"], cwd=repo.path, capture_output=True)
    assert b"the gate is shut" not in ran.stdout + ran.stderr
    [finding] = look(repo).findings
    assert (finding.report, cause in finding.message) == (True, True)


def test_a_hook_in_the_config_counts_only_if_this_git_runs_it(repo):
    repo.commit(DECLARED["pre-commit"])
    repo.git("config", "hook.checks.event", "pre-commit")
    repo.git("config", "hook.checks.command", "echo the gate is shut; false && prek run")
    assert is_blocked(repo) == (verdicts(repo) == [])
