import os
import pty
import select
import subprocess
import sys
import termios

import pytest

from tests.desk import wait_for


class Terminal:
    """A command, by default `decide`, in a process of its own, on a pseudo-terminal."""

    def __init__(self, desk, *words):
        self.master, self.slave = pty.openpty()
        self.screen, self.seen = b"", 0
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "nightdesk", *(words or ["decide"])],
            env={**os.environ, **desk.env(), "COLUMNS": "80"},
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.slave),
        )

    def expect(self, text):
        """What was printed up to the next `text`."""
        start = self.seen
        wait_for(lambda: text.encode() in self._read()[start:], 15)
        self.seen = self.screen.index(text.encode(), start) + len(text.encode())
        return self.screen[start : self.seen].decode()

    def press(self, key, at="Your answer:"):
        shown = self.expect(at)
        wait_for(lambda: not termios.tcgetattr(self.slave)[3] & termios.ICANON)  # An earlier key would be flushed.
        os.write(self.master, key.encode())
        return shown

    def type(self, line):
        shown = self.expect("(Enter for none): ")
        os.write(self.master, f"{line}\n".encode())
        return shown

    def commit(self):
        return self.press("\r", at="commits nothing:")

    def end(self, status=0):
        wait_for(lambda: self._read() and self.process.poll() is not None, 15)
        assert self.process.returncode == status, self._read().decode()
        return self._read()[self.seen :].decode()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def _read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.screen += os.read(self.master, 65536)
        return self.screen


@pytest.fixture
def sit(desk):
    opened = []

    def start():
        opened.append(Terminal(desk))
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()
