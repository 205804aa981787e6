import json
import subprocess
import sys

from drain.results.explain import describe_failure
from drain.results.model import SuiteResult
from fleet.process.runner import JobResult
from tests.tools import need


def test_a_failed_install_is_explained_by_npms_reason_and_not_by_a_warning(tmp_path):
    manifest = {"name": "app", "version": "1.0.0", "engines": {"node": "<1"}, "dependencies": {"gone": "1.0.0"}}
    (tmp_path / "package.json").write_text(json.dumps(manifest))
    npm = subprocess.run([need("npm"), "install", "--offline"], cwd=tmp_path, capture_output=True, text=True)
    output = f"npm warn deprecated glob@10.5.0: it is not supported\n{npm.stderr}"

    said = describe_failure(SuiteResult(JobResult("exit", npm.returncode, 1, output)))

    assert said.startswith("exited 1: npm error request to ")
    assert "/gone failed" in said


def test_a_linter_is_explained_by_its_error_and_not_by_its_count(tmp_path):
    (tmp_path / "app.py").write_text("def broken(:\n")
    mypy = subprocess.run([sys.executable, "-m", "mypy", "app.py"], cwd=tmp_path, capture_output=True, text=True)
    assert mypy.stdout.splitlines()[-1].startswith("Found ")

    said = describe_failure(SuiteResult(JobResult("exit", mypy.returncode, 1, mypy.stdout)))

    assert said.startswith("exited 2: app.py:")
