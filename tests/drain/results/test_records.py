import io
import os
import subprocess

import pytest

from drain.results import records
from drain.results.model import RunSetup

START = b'{"type": "start"}\n'
CASE = b'{"type": "case", "id": "a", "unit": "u", "status": "passed"}\n'
END = b'{"type": "end"}\n'


@pytest.fixture
def setup(tmp_path):
    return RunSetup(tmp_path / "checkout", tmp_path, None, None, None)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"", "cut short"),
        (START + CASE, "cut short"),
        (START + CASE + END[:9], "cut short"),
        (CASE + END, "malformed"),
        (START + END + CASE, "malformed"),
        (START + END + END, "malformed"),
        (START + CASE.replace(b"passed", b"fine") + END, "malformed"),
        (START + CASE.replace(b'"a"', b'"\xff"') + END, "malformed"),
    ],
)
def test_records_out_of_form_are_a_problem(data, why):
    assert why in records.parse_records(io.BytesIO(data), "x").problem


@pytest.mark.parametrize(("limit", "why"), [("MAX_FILES", "too many"), ("MAX_BYTES", "large"), ("MAX_CASES", "large")])
def test_each_limit_gives_a_problem(setup, monkeypatch, limit, why):
    for number in (1, 2):
        (setup.folder / f"x.records.{number}").write_bytes(START + CASE + CASE + END)
    assert [len(report.cases) for report in records.read_reports(setup, "x")] == [2, 2]
    monkeypatch.setattr(records, limit, 1)
    assert why in records.read_reports(setup, "x")[0].problem


def test_a_shim_runs_the_next_program_even_if_it_is_twice_on_the_path(setup):
    records.write_shim(setup, {"PATH": os.defpath}, "echo", 'set -- first "$@"')
    records.write_shim(setup, {"PATH": os.defpath}, "no-such-program", "")
    env = {"PATH": f"{setup.shims}:{setup.shims}:{os.defpath}"}
    assert subprocess.check_output(["echo", "a  b"], env=env) == b"first a  b\n"
    assert [path.name for path in setup.shims.iterdir()] == ["echo"]
