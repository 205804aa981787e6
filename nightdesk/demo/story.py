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

from fleet import clock
from fleet.errors import BadInput, DeskError
from fleet.git.command import Git
from fleet.home import Home

_PYTHON = shlex.quote(sys.executable)
_OWNER = {
    f"GIT_{who}_{key}": value
    for who in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Demo"), ("EMAIL", "demo@localhost"))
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
}


class Ending(NamedTuple):
    home: Home
    note: str
    report: str
    reviews: list[tuple[str, Path, str]]


class Story:
    def __init__(self, folder: Path, say: Callable[[str], None]) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder} is not an empty folder: name a new one for the demo")
        self._code = folder.absolute() / "code"
        self._home = Home(folder / "home")
        self._say = say
        self._days_ago = 2

    def play(self) -> Ending:
        self._set_up()
        self._task("api", "strip spaces from slugs", "test_slug.py")
        self._say("Night 1: the child mends a failing test in api.")
        self._desk("night")
        self._days_ago = 1
        self._say("By day the owner merges that, and asks for another fix.")
        self._desk("decide", "merge", "t0001")
        self._task("api", "the upload loses its last chunk", "test_upload.py")
        self._say('Night 2: the child commits a paragraph and says "done". The test is still red.')
        self._commit("tools", {"README.md": "# Tools\n\nSee [how to release](RELEASING.md).\n"}, "Link a page to come")
        self._desk("night")
        self._days_ago = 0
        self._say("By day the owner renames a page of the site, and writes a page that tools was missing.")
        self._git("site", "mv", "docs/setup.md", "docs/install.md")
        self._commit("site", {}, "Rename the set-up guide")
        self._commit("tools", {"RELEASING.md": "# Releasing\n\nTag it.\n"}, "Say how to release")
        self._task("tools", "confirm that the release runs", "version.py", "--check-only")
        self._say("Night 3, and its note:")
        told = json.loads(self._desk("night", "--json"))
        listed = json.loads(self._desk("list", "--json"))
        reviews = {(e["project"], e["branch"]): e["id"] for e in reversed(listed) if e["state"] == "review"}
        found = [(id, self._code / project, branch) for (project, branch), id in reviews.items()]
        return Ending(self._home, told["note"], told["report"], found)

    def _set_up(self) -> None:
        self._say("Making three repositories: site, api and tools.")
        for name, files in (("site", _SITE), ("api", _API), ("tools", _TOOLS)):
            (self._code / name).mkdir(parents=True)
            self._git(name, "init", "--quiet", "--initial-branch=main")
            self._commit(name, files, "Start")
        self._desk("init", *map(str, sorted(self._code.iterdir())))
        child = [sys.executable, "-P", str(Path(__file__).with_name("child.py"))]
        with self._home.config.open("a") as config:
            config.write(f"\nworkers:\n  script: {{mode: exec, command: {json.dumps(child, ensure_ascii=False)}}}\n")

    def _task(self, project: str, title: str, script: str, *flags: str) -> None:
        self._desk("add", "--project", project, "--title", title, "--verify", f"{_PYTHON} {script}", *flags)

    def _commit(self, name: str, files: Mapping[str, str], message: str) -> None:
        for path, text in files.items():
            (self._code / name / path).parent.mkdir(exist_ok=True)
            (self._code / name / path).write_text(text)
        self._git(name, "add", "--all")
        self._git(name, "commit", "--quiet", "--message", message)

    def _git(self, name: str, *args: str) -> None:
        Git(self._code / name, isolated=True).run(*args, env=_OWNER)

    def _desk(self, *args: str) -> str:
        env = {name: value for name, value in os.environ.items() if not name.startswith("NIGHTDESK_")}
        env["NIGHTDESK_NOW"] = (clock.now() - timedelta(days=self._days_ago)).isoformat()
        command = [sys.executable, "-P", "-m", "nightdesk", "--home", str(self._home.root), *args]
        run = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        if run.returncode:
            raise DeskError(f"the demo's `{args[0]}` failed: {run.stderr.strip()}")
        return run.stdout
