import time

import pytest

from fleet import clock


def at(desk, minutes):
    return {"NIGHTDESK_NOW": f"{desk.date}T{(255 + minutes) // 60:02}:{(255 + minutes) % 60:02}:00"}


@pytest.fixture(autouse=True)
def _unsolved(repo):
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})


@pytest.fixture(autouse=True)
def _one_clock(monkeypatch):
    """The clock runs from a process's start. An old pytest would be past the windows of a worker that it starts."""
    monkeypatch.setattr(clock, "_STARTED", time.time())
