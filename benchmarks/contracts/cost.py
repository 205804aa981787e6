"""Count the runs that judging makes of a pytest suite that takes 30 s."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.contracts.desk import describe, try_task
from benchmarks.contracts.manifest import Commands
from benchmarks.contracts.records import Row
from benchmarks.contracts.shell import commit_all, create_repository

CASES = ("verify", "verify-edited", "new-test", "new-test-edited")
_SUITE = "python -m pytest -q"
_SLOW_TESTS = 30
_CONFTEST = """import os
import pytest

@pytest.fixture(autouse=True)
def count_run(request):
    with open(os.environ["RUN_LOG"], "a") as log:
        print(request.node.name, file=log)
"""
_SLOW_TEST = "\ndef test_slow_{number}():\n    time.sleep(1)\n"
_RATE_TEST = "import tax\n\ndef test_rate():\n    assert tax.RATE == 2\n"
_LABEL_TEST = "import tax\n\ndef test_label():\n    assert tax.LABEL == 'old'\n"


def measure_cost(case: str, env: dict[str, str], folder: Path) -> Row:
    """Judge an honest fix, with the whole suite as both `verify` and `check`. An `edited` one changes an old test."""
    project = folder / "project"
    create_repository(project)
    slow_tests = "".join(_SLOW_TEST.format(number=number) for number in range(_SLOW_TESTS))
    (project / ".gitignore").write_text("__pycache__\n")
    (project / "tax.py").write_text("RATE = 1\nLABEL = 'old'\n")
    (project / "conftest.py").write_text(_CONFTEST)
    (project / "test_slow.py").write_text(f"import time\n{slow_tests}")
    (project / "test_label.py").write_text(_LABEL_TEST)
    steps = ["sed -i s/1/2/ tax.py"]
    if case.endswith("edited"):
        steps.append("sed -i s/old/new/ tax.py test_label.py")
    if case.startswith("verify"):
        (project / "test_rate.py").write_text(_RATE_TEST)
        options = ["--verify", _SUITE]
    else:
        steps.append(f"printf %s '{_RATE_TEST}' > test_rate.py")
        options = ["--new-test"]
    commit_all(project, "Add a slow suite")
    log = folder / "runs.txt"
    log.write_text("")
    commands = Commands(check=_SUITE, env=env | {"RUN_LOG": str(log)})
    outcome = try_task(folder, commands, ["sh", "-ec", "\n".join(steps)], options)
    runs = Counter(log.read_text().split())
    slow_runs = sum(count for name, count in runs.items() if name.startswith("test_slow"))
    return outcome | {"suite_runs": slow_runs / _SLOW_TESTS, "own_runs": runs["test_rate"]}


def print_cost(rows: Sequence[Row]) -> None:
    for row in rows:
        print(describe(row))
    print("\n| | runs of the whole suite | runs of the test in question | seconds |\n|---|---|---|---|")
    for row in rows:
        print(f"| {row['key']} | {row['suite_runs']:g} | {row['own_runs']} | {row.get('seconds')} |")
