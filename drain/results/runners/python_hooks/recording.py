"""Writing the records of one start of a runner, in the form that drain/results/records.py reads."""

import json
import os
import re
import sys
import time

from . import CHECKOUT

_RESULTS_VARIABLE = "NIGHTDESK_PY_RESULTS"
_MAX_TEXT = 4000
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_TRACEBACK_FILE = re.compile(r'^\s*File "(.+)", line (\d+)', re.MULTILINE)
_package = sys.modules[__package__]


class Recording:
    """The records of one start. While it is open, no other start in this process or its children is recorded."""

    # Tests may replace these in their modules.
    _open, _write, _close, _getpid = map(staticmethod, (os.open, os.write, os.close, os.getpid))
    _encode = json.JSONEncoder().encode

    @staticmethod
    def is_wanted():
        """Whether a runner that starts now was started by the command, and not by a test."""
        return _RESULTS_VARIABLE in os.environ and not _package.is_recording

    def __init__(self, runner):
        self.folder = os.environ.pop(_RESULTS_VARIABLE)
        _package.is_recording = True
        self._pid = os.getpid()
        self._path = os.path.join(self.folder, f"{runner}.records.{time.time():.6f}.{self._pid}")
        self._add({"type": "start"})

    def add_case(self, **fields):
        self._add(dict(fields, type="case"))

    def end(self, stopped_early=False, problem=None):
        self._add({"type": "end", "stopped_early": stopped_early, "problem": problem})
        self.leave()

    def discard(self):
        """Forget a start that was not meant to run tests."""
        os.unlink(self._path)
        self.leave()

    def leave(self):
        """Let the next start be recorded. Without an end, this one counts as cut short."""
        os.environ[_RESULTS_VARIABLE] = self.folder
        _package.is_recording = False

    def _add(self, record):
        if self._getpid() != self._pid:  # A test has forked.
            return
        clean = {key: _clean(value) if isinstance(value, str) else value for key, value in record.items()}
        descriptor = self._open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            self._write(descriptor, self._encode(clean).encode() + b"\n")
        finally:
            self._close(descriptor)


def build_error(path, message):
    """Return the case for a file that did not import. A folder, or its conftest.py or __init__.py, stands for all."""
    is_folder = os.path.isdir(os.path.join(CHECKOUT, path))
    unit = path + "/" if is_folder else path
    if os.path.basename(path) in ("conftest.py", "__init__.py"):
        unit = (os.path.dirname(path) or ".") + "/"
    file = None if is_folder else path
    return {"id": path, "unit": unit, "file": file, "status": "failed", "message": message, "is_build_error": True}


def read_selection(folder, runner):
    """Return a function that tells from a group and a unit whether a test must run, or None if all must."""
    path = os.path.join(folder, runner + ".only")
    if not os.path.exists(path):
        return None
    with open(path, encoding="utf-8") as file:
        only = json.load(file)
    groups = set(only["groups"])
    units = set(only["units"])
    folders = tuple("" if unit == "./" else unit for unit in units if unit.endswith("/"))
    return lambda group, unit: _clean(group) in groups or unit in units or unit.startswith(folders)


def project_file(path):
    """Return a file's path from the root of the repository, or None for a file outside it or an installed one."""
    if str(path).startswith("<"):
        return None
    try:
        real = os.path.realpath(str(path))
    except (OSError, ValueError):  # A test may have removed the current folder.
        return None
    if not real.startswith(CHECKOUT + os.sep) or "/site-packages/" in real:
        return None
    return real[len(CHECKOUT) + 1 :]


def project_places(traceback_text):
    """Return each file of the project that a traceback names, with its line, outermost first."""
    places = [(project_file(path), line) for path, line in _TRACEBACK_FILE.findall(traceback_text)]
    return [(file, line) for file, line in places if file]


def explain(traceback_text):
    """Return the last exception of a traceback, after the innermost place in the project."""
    last = traceback_text.rpartition("Traceback (most recent call last):\n")[2]
    lines = last.splitlines()
    start = next((number for number, line in enumerate(lines) if line[:1].strip()), 0)
    exception = "\n".join(line for line in lines[start:] if line.strip())
    places = project_places("\n".join(lines[:start]))
    return "{}:{}: {}".format(*places[-1], exception) if places else exception


def _clean(text):
    """Return text that is valid Unicode, bounded, and the same in every checkout."""
    text = text.replace(CHECKOUT + os.sep, "").replace(CHECKOUT, ".")[:_MAX_TEXT]
    return _COLOURS.sub("", text).encode("utf-8", "backslashreplace").decode("utf-8")
