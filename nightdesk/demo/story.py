"""What the demo's owner does, and the nights in between. Each step is the real command, in a process of its own."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import yaml

from fleet import clock
from fleet.errors import BadInput, DeskError
from fleet.git.command import Git
from fleet.home import Home
from fleet.process.sandbox_support import find_support

_PYTHON = shlex.quote(sys.executable)
_GIT_IDENTITY = {
    "GIT_AUTHOR_NAME": "Demo",
    "GIT_AUTHOR_EMAIL": "demo@localhost",
    "GIT_COMMITTER_NAME": "Demo",
    "GIT_COMMITTER_EMAIL": "demo@localhost",
}

_SITE = {
    "README.md": "# Site\n\nRead the [set-up guide](docs/setup.md) and the [style rules](docs/style.md).\n",
    "docs/setup.md": "# Set-up\n\nInstall it, then run it.\n",
    "docs/style.md": "# Style\n\nBefore you write, [set it up](setup.md#set-up).\n",
}
_API = {
    "README.md": "# API\n\nSlugs and uploads.\n",
    "slug.py": 'def slug(title):\n    return title.lower().replace(" ", "-")\n',
    "upload.py": "def chunks(size, limit):\n    return size // limit\n",
    "test_slug.py": 'from slug import slug\n\nassert slug(" A title ") == "a-title", slug(" A title ")\n',
    "test_upload.py": 'from upload import chunks\n\nassert chunks(5, 2) == 3, "the last chunk is lost"\n',
}
_TOOLS = {
    "README.md": "# Tools\n",
    "version.py": 'print("1.0")\n',
    "sizes.py": "KIB = 1024\n",
    "test_sizes.py": (
        "import unittest\n\nimport sizes\n\n\nclass Sizes(unittest.TestCase):\n"
        "    def test_kib(self):\n        self.assertEqual(sizes.KIB, 1024)\n"
    ),
}
_CHORES = {"sort-authors": {"run": "sort -o AUTHORS AUTHORS", "when": "AUTHORS", "task": "sort the authors"}}


class DemoReview(NamedTuple):
    """A branch that waits for the owner when the demo ends."""

    entry_id: str
    clone: Path
    branch: str


class DemoResult(NamedTuple):
    """The demo's home, the last night's note, the path of its report, and the branches that wait."""

    home: Home
    note: str
    report: str
    reviews: list[DemoReview]


class Demo:
    """Three days and nights in an empty folder. `say` is given a line of narration before each step."""

    def __init__(self, folder: Path, say: Callable[[str], None]) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder} is not an empty folder: name a new one for the demo")
        self._code = folder.absolute() / "code"
        self._home = Home(folder / "home")
        self._say = say
        self._days_ago = 2

    def run(self) -> DemoResult:
        self._set_up()
        self._add_task("api", "strip spaces from slugs", "test_slug.py")
        self._say("Night 1: the child mends a failing test in api.")
        self._nightdesk("night")
        self._days_ago = 1
        self._say("By day the owner merges that, and asks for another fix.")
        self._nightdesk("decide", "merge", "t0001")
        self._add_task("api", "the upload loses its last chunk", "test_upload.py")
        self._say('Night 2: the child commits a paragraph and says "done". The test is still red.')
        self._commit("tools", {"README.md": "# Tools\n\nSee [how to release](RELEASING.md).\n"}, "Link a page to come")
        self._nightdesk("night")
        self._days_ago = 0
        self._say("By day the owner renames a page of the site, and writes a page that tools was missing.")
        self._git("site", "mv", "docs/setup.md", "docs/install.md")
        self._commit("site", {}, "Rename the set-up guide")
        self._say("One more commit breaks main in tools, and another gives a chore something to sort.")
        self._commit("tools", {"sizes.py": "KIB = 1000\n"}, "Round the sizes")
        self._commit("tools", {"AUTHORS": "The testers\nThe owner\n"}, "List the authors")
        self._commit("tools", {"RELEASING.md": "# Releasing\n\nTag it.\n"}, "Say how to release")
        self._add_task("tools", "confirm that the release runs", "version.py", "--check-only")
        self._say("Night 3, and its note:")
        night = json.loads(self._nightdesk("night", "--json"))
        return DemoResult(self._home, night["note"], night["report"], self._waiting_reviews())

    def _waiting_reviews(self) -> list[DemoReview]:
        """Return one review for each branch. Of the entries that share a branch, the first in the list names it."""
        by_branch = {}
        for entry in reversed(json.loads(self._nightdesk("list", "--json"))):
            if entry["state"] == "review":
                clone = self._code / entry["project"]
                by_branch[clone, entry["branch"]] = DemoReview(entry["id"], clone, entry["branch"])
        return list(by_branch.values())

    def _set_up(self) -> None:
        """Make the repositories, enrol them, and add a `check`, a chore, and child.py as the worker."""
        self._say("Making three repositories: site, api and tools.")
        for name, files in (("site", _SITE), ("api", _API), ("tools", _TOOLS)):
            (self._code / name).mkdir(parents=True)
            self._git(name, "init", "--quiet", "--initial-branch=main")
            self._commit(name, files, "Start")
        # It runs only its own scripts, and so can do without a sandbox.
        has_sandbox = bool(find_support().bwrap)
        sandbox = "--sandbox" if has_sandbox else "--no-sandbox"
        self._nightdesk("init", sandbox, *map(str, sorted(self._code.iterdir())))
        child = [sys.executable, "-P", str(Path(__file__).with_name("child.py"))]
        config = yaml.safe_load(self._home.config.read_text())
        tools = next(project for project in config["projects"] if project["name"] == "tools")
        tools["check"] = f"{_PYTHON} -B -m unittest"
        config["sandbox"] = "auto" if has_sandbox else "off"  # PyYAML has read a bare `off` as false.
        config["commit"] = {"sign": False}  # Made-up work has no use for your key.
        config["chores"] = _CHORES
        config["workers"] = {"script": {"mode": "exec", "command": child}}
        self._home.config.write_text(yaml.safe_dump(config, sort_keys=False))

    def _add_task(self, project: str, title: str, script: str, *flags: str) -> None:
        self._nightdesk("add", "--project", project, "--title", title, "--verify", f"{_PYTHON} {script}", *flags)

    def _commit(self, project: str, files: Mapping[str, str], message: str) -> None:
        for name, text in files.items():
            path = self._code / project / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        self._git(project, "add", "--all")
        self._git(project, "commit", "--quiet", "--message", message)

    def _git(self, project: str, *args: str) -> None:
        Git(self._code / project, isolated=True).run(*args, env=_GIT_IDENTITY)

    def _nightdesk(self, *args: str) -> str:
        """Run a command on the demo's home, with the clock at the story's day. Return what it printed."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("NIGHTDESK_")}
        env["NIGHTDESK_NOW"] = (clock.now() - timedelta(days=self._days_ago)).isoformat()
        command = [sys.executable, "-P", "-m", "nightdesk", "--home", str(self._home.root), *args]
        run = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        if run.returncode:
            raise DeskError(f"the demo's `{args[0]}` failed: {run.stderr.strip()}")
        return run.stdout
