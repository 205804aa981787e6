import os
import sys
from pathlib import Path

import pytest

BUGGY = "def chunks(size, limit):\n    return size // limit\n"
FIXED = "def chunks(size, limit):\n    return -(-size // limit)\n"
BREAKS_NONE = "def chunks(size, limit):\n    return max(1, -(-size // limit))\n"
OLD_TESTS = (
    "import unittest\nfrom upload import chunks\n\n\nclass Old(unittest.TestCase):\n"
    "    def test_even(self):\n        self.assertEqual(chunks(4, 2), 2)\n\n"
    "    def test_none(self):\n        self.assertEqual(chunks(0, 2), 0)\n"
)
RED_TEST = (
    "import unittest\nfrom upload import chunks\n\n\nclass Last(unittest.TestCase):\n"
    "    def test_last(self):\n        self.assertEqual(chunks(5, 2), 3)\n"
)
SUITE = "python3 -m unittest"


class BuggyProject:
    """A project with a bug, on the real unittest, and a child that writes the files that a test gives it."""

    def __init__(self, desk, repo, folder):
        self.desk, self.repo, self._work = desk, repo, folder / "work"
        self.runs = folder / "child-runs"
        repo.commit({".gitignore": "__pycache__\n", "upload.py": BUGGY, "test_old.py": OLD_TESTS})
        desk.enrol(repo, check=SUITE)

    def child_writes(self, files):
        """`None` deletes a file."""
        self._work.mkdir(exist_ok=True)
        steps = [f"echo $NIGHTDESK_ENTRY >> {self.runs}", f"cat > {self._work}/prompt"]
        for number, (name, text) in enumerate(files.items()):
            (self._work / str(number)).write_text(text or "")
            steps.append(
                f"rm {name}" if text is None else f"mkdir -p $(dirname {name}); cp {self._work}/{number} {name}"
            )
        self.desk.hire("; ".join(steps))

    @property
    def prompt(self):
        return (self._work / "prompt").read_text()

    def task(self, *flags, verify=f"{SUITE} test_last"):
        self.repo.commit({"test_last.py": RED_TEST})
        return self.desk.add(*flags, verify=verify)

    def titled_task(self, *flags):
        return self.desk.json("add", "--project", "site", "--title", "Count the last chunk", *flags)["id"]

    def judged(self, id, files):
        """The entry's state after a night in which the child wrote these files, and that try."""
        self.child_writes(files)
        self.desk.next_night()
        entry = self.desk.show(id)
        return entry["state"], entry["attempts"][-1]


@pytest.fixture
def buggy(desk, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return BuggyProject(desk, repo, tmp_path)
