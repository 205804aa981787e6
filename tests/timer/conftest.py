import os
import sys

import pytest

from tests.desk import Desk

_STAND_INS = {
    "systemctl": 'case $2 in enable) touch "$HOME/on";; disable) rm -f "$HOME/on";; is-*) test -e "$HOME/on";; esac',
    "loginctl": 'test -e "$HOME/linger" && echo Linger=yes || echo Linger=no',
    "crontab": 'case $1 in -l) cat "$HOME/tab" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; };;'
    ' -) cat >"$HOME/tab";; esac',
    "launchctl": 'case $1 in bootstrap) mkdir "$HOME/$(basename "$3" .plist)";;'
    ' bootout) rmdir "$HOME/${2##*/}";; print) test -d "$HOME/${2##*/}";; esac',
}


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    """Puts a shell script on the PATH. The schedulers are always stand-ins, which keep their state in HOME."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def write(name, script):
        (folder / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "{name} $*" >>"$HOME/calls"\n{script}\n')
        (folder / name).chmod(0o755)
        return folder / name

    for name, script in _STAND_INS.items():
        write(name, script)
    return write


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
