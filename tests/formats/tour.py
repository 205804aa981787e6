"""Three nights and days on two repositories, in which every command that prints JSON is run."""

import json
from pathlib import Path

from tests.desk import Desk
from tests.repos import Repo

CONFIG = """\
# A config as its owner keeps it.
format: 1
projects:
  - path: ~/code/site
    check: sh check.sh
  - path: ~/code/lib
    check: python3 -B -m unittest
chores:
  stamp: {run: echo 2027 > year, projects: [lib]}
workers:
  script:
    command: [sh, -c, 'if [ "$NIGHTDESK_ENTRY" = answer ]; then echo 42 > answer; else echo tried >> upload; fi']
    classes: [task]
    timeout: 5m
  laptop: {mode: accept, window: 3h}
night: {max_tries: 5}
sandbox: off
"""
FILES = {
    "README.md": "Read the [guide](guide.md).\n",
    "guide.md": "# Guide\n",
    "check.sh": "exit 0\n",
    "answer": "41\n",
    "answer.sh": 'test "$(cat answer)" = 42\n',
    "upload.sh": "exit 1\n",
}
LIBRARY = {
    "lib.py": "KIB = 1024\n",
    "test_lib.py": """\
import unittest, lib
class Sizes(unittest.TestCase):
    def test_kib(self):
        self.assertEqual(lib.KIB, 1024)
""",
}
BY_HAND = """\
---
project: site
title: "Upload: it loses its last chunk"  # since March
verify: sh upload.sh
ticket: {tracker: paper, number: 0042}
---
It happens at 23:30, when the café closes.
"""


class Tour:
    """`said` holds each command's answers, under its words without their arguments."""

    def __init__(self):
        self.repo = Repo(Path.home() / "code" / "site", FILES)
        self.library = Repo(Path.home() / "code" / "lib", LIBRARY)
        self.desk = Desk(Path.home() / "desk")
        self.said = {}
        for part in (self._set_up, self._nights, self._owner, self._workers, self._look, self._on_request):
            part()

    def ask(self, name, *args, **options):
        answer = self.desk.json(*name.split(), *args, **options)
        self.said.setdefault(name, []).append(answer)
        return answer

    def add(self, id, *flags, cls="chore"):
        self.ask("add", "--project", "site", "--id", id, "--title", f"The {id}", "--class", cls, *flags)

    def _set_up(self):
        other = Repo(Path.home() / "code" / "theirs")
        self.ask("init", other.path.parent, "--no-input")
        self.desk.home.joinpath("config.yaml").write_text(CONFIG)
        self.repo.move("guide.md", "handbook.md")
        self.add("answer", "--verify", "sh answer.sh", "--lock", "answer", "--estimate", "20m", cls="task")
        self.desk.home.joinpath("queue/upload.md").write_text(BY_HAND)
        self.ask("scan")

    def _nights(self):
        self.ask("night --dry-run")
        self.ask("night")
        self.ask("decide merge", "answer")
        self.library.commit({"lib.py": "KIB = 1000\n"}, "Round the sizes")
        self.desk.next_night()

    def _owner(self):
        cases = [{"project": "site", "title": f"Case {n}", "class": "flaky", "verify": "sh upload.sh"} for n in "1234"]
        ids = [entry["id"] for entry in self.ask("add --from", "-", stdin=json.dumps(cases))]
        for id in ids:
            self.ask("escalate", id, "It needs a person.")
        self.ask("decide snooze", ids[3], "--for", "30d")
        self.ask("decide drop", *ids[:3], "--note", "Not worth it.")
        self.ask("decide")
        self.ask("rules accept", self.ask("rules")["offered"][0]["id"])
        self.add("idea", "--proposal", "--facts", "A search box.")
        self.add("ranked", "--proposal")
        self.ask("rank", "ranked", 5, "--verify", "sh upload.sh")
        self.ask("edit", "ranked", "--after", "upload", "--protect", "check.sh")
        self.ask("decide done", "ranked")
        self.ask("reopen", "ranked")

    def _workers(self):
        self.add("held", "--verify", "sh upload.sh", "--no-retry")
        token = self.ask("claim", "held", "--as", "laptop-2", "--lease", "2h")["token"]
        self.ask("renew", "held", "--token", token, "--lease", "30d")
        self.ask("note", "held", "It fails on\nthe second line.", "--token", token)
        self.ask("propose", "held", "Flush before closing.", "--token", token)
        self.add("green", "--verify", "sh check.sh", "--check-only")
        self.ask("assign", "green", "laptop")
        self.ask("inbox", "--as", "laptop")
        self.ask("release", "green", "--token", self.ask("accept", "--as", "laptop")["token"])
        self.ask("finish", "green", "--token", self.ask("claim", "green", "--as", "other")["token"])
        self.ask("attend", "site", "--as", "laptop")
        asked = self.ask("ask", "--project", "site", "--title", "Help", "--verify", "sh upload.sh", "--as", "other")
        self.ask("reply", asked["message"]["id"], "Later.", "--as", "laptop")
        self.ask("work", "--as", "script", "--max-idle", 1, "--interval", "0.05s")
        self.ask("stop", "other")
        self.ask("token issue", "laptop")
        self.ask("token issue", "other")
        self.ask("token revoke", "other")
        self.desk.run("pause", "site", "--until", "1h")
        self.desk.next_night()

    def _look(self):
        for name in ("list", "list --ready", "list --all", "plan", "board", "stats", "brief", "token list", "deliver"):
            self.ask(name)
        self.ask("brief --report")
        self.ask("doctor --quick")
        self.ask("show", "upload")
        self.ask("show", "held")
        self.ask("logs", "upload")

    def _on_request(self):
        self.add("docs", "--unverified", cls="task")
        self.ask("verify", "upload", status=1)
        self.ask("try", "docs")
        self.ask("diff", "docs")
        self.ask("decide revise", "docs", "--note", "Say more.")
        self.ask("chores run", "stamp", "--project", "lib")
        self.ask("chores")
