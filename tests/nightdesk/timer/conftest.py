import sys

import pytest

from tests.desk import Desk
from tests.nightdesk.timer import schedulers


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    return schedulers.install(tmp_path / "bin", monkeypatch)


@pytest.fixture
def odd(tmp_path, repo):
    """A desk whose home's name means something to systemd, cron and the shell."""
    desk = Desk(tmp_path / "my 100%h $HOME 'é\" \\\\%")
    desk.enrol(repo)
    return desk


@pytest.fixture
def failing_python(stand_in, monkeypatch):
    """In the timer's files, a Python that notes its arguments, and whose night ends with the status given."""

    def use(status):
        monkeypatch.setattr(sys, "executable", str(stand_in("python", f'[ "$6" != night ] || exit {status}')))

    return use
