"""Programs that print without end."""

import tracemalloc

import pytest

from fleet.process import log, runner
from tests.fleet.process.test_process import run

pytestmark = pytest.mark.slow

REFUSAL = "was ended for printing more than the limit of 2 MiB"


def test_a_flood_is_ended_at_the_limit_and_fills_neither_disk_nor_memory(tmp_path):
    tracemalloc.start()
    try:
        ended = run(tmp_path, "yes >&2 & yes", timeout_s=120)
        most_memory = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert str(ended) == "was ended for printing more than the limit of 256 MiB"
    assert (tmp_path / "log").stat().st_size < log.HEAD_BYTES + log.TAIL_BYTES + 100
    assert most_memory < 4 << 20


@pytest.mark.parametrize("extra", [0, 1])
def test_the_limit_is_exact_even_for_a_program_that_then_exits_0(tmp_path, monkeypatch, extra):
    monkeypatch.setattr(runner, "MAX_OUTPUT_BYTES", 1000)
    assert run(tmp_path, f"head -c {1000 + extra} /dev/zero").how == ("flood" if extra else "exit")


@pytest.mark.parametrize(
    ("who", "outcome"), [("child", "fruitless"), ("verify", "fruitless"), ("setup", "outage"), ("check", "verified")]
)
def test_the_try_names_the_program_that_flooded(desk, repo, task, monkeypatch, who, outcome):
    monkeypatch.setattr(runner, "MAX_OUTPUT_BYTES", 2 << 20)
    desk.hire("yes" if who == "child" else "echo 42 > answer")
    if who == "verify":
        desk.run("edit", task, "--verify", "sh test.sh && yes")
    elif who != "child":
        desk.enrol(repo, **{who: "yes"})
    desk.night()
    [attempt] = desk.show(task)["attempts"]
    assert attempt["outcome"] == outcome and REFUSAL in attempt["detail"]
    assert bool(attempt["flags"]) == (who == "check")
    assert who == "child" or who in attempt["detail"]
