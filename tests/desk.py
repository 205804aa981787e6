"""The real command line, on a home of the test's own."""

import json
import os
import subprocess
import sys
import time
from datetime import date, timedelta

import psutil
import yaml
from click.testing import CliRunner

from nightdesk.cli import cli

FIRST_NIGHT = date(2027, 3, 1)


class Desk:
    """`run` calls a command in this process, and `start` in one of its own. The clock stands at 04:15 of `date`."""

    def __init__(self, home):
        self.home = home
        self.date = FIRST_NIGHT
        self.config = {"projects": [], "sandbox": "off"}

    def configure(self, **keys):
        self.config.update(keys)
        self.home.mkdir(exist_ok=True)
        (self.home / "config.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))

    def enrol(self, repo, **keys):
        others = [project for project in self.config["projects"] if project.get("path") != str(repo.path)]
        self.configure(projects=[*others, {"path": str(repo.path), "watch": "off", **keys}])

    def hire(self, script, name="script", **keys):
        """A worker whose child runs this shell script."""
        self.configure(workers={**self.config.get("workers", {}), name: {"command": ["sh", "-c", script], **keys}})

    def env(self):
        return {"NIGHTDESK_HOME": str(self.home), "NIGHTDESK_NOW": f"{self.date}T04:15:00"}

    def run(self, *args, status=0, stdin=None, **env):
        result = CliRunner().invoke(
            cli, list(map(str, args)), input=stdin, env=self.env() | env, catch_exceptions=False
        )
        bugs = self.home / "logs" / "bugs.log"
        assert not bugs.exists(), bugs.read_text()
        assert result.exit_code == status, result.output
        return result

    def start(self, *args, **env):
        command = [sys.executable, "-P", "-m", "nightdesk", *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env={**os.environ, **self.env(), **env}, **pipes)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def add(self, *flags, title="a task", verify="sh test.sh", project="site"):
        """Add a new entry, even if the same one is in the queue."""
        command = ["add", "--project", project, "--title", title, "--verify", verify, *flags]
        added = self.json(*command)
        if added.get("repeated"):
            added = self.json(*command, "--facts", f"One of {len(self.entries()) + 1}.")
        return added["id"]

    def show(self, id):
        return self.json("show", id)

    def entries(self):
        return self.json("list", "--all")

    def night(self, status=0):
        """Run tonight, and return the note."""
        return self.run("night", status=status).stdout

    def next_night(self, status=0):
        self.date += timedelta(days=1)
        return self.night(status)

    def report(self):
        return (self.home / "reports" / f"{self.date}.md").read_text()

    def events(self, type=None):
        lines = (line for path in sorted(self.home.glob("traces/*.jsonl")) for line in path.read_text().splitlines())
        return [event for event in map(json.loads, lines) if type in (None, event["type"])]


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
