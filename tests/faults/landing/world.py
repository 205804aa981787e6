"""An owner's clone, its origin, a colleague's clone and a desk, with what the people in it have done so far."""

import os
import shutil
import signal
import subprocess
import traceback
from collections import Counter

import pytest

from tests.desk import Desk
from tests.faults.disk import Disk, kill_at
from tests.faults.sweep import perform
from tests.repos import Repo

COST = 0.25
SIGNATURE = "by the desk"

# A task is done once `work/ID` names it. `check` fails if a task is done that `bans/` forbids.
FILES = {
    "verify.sh": 'grep -qx "$1" "work/$1"\n',
    "check.sh": 'for ban in bans/*; do test ! -e "work/${ban#bans/}" || exit 1; done\n',
    "diary": "first\n",
}

# It stands in for an agent. The work of every third task bans the one before: green alone, they are red together.
AGENT = """\
cat >/dev/null
id=$NIGHTDESK_ENTRY; n=$((1${{id#t}} - 10000)); word="word-$(($(wc -l < {runs}) + 1))-"
echo "{{\\"verb\\":\\"note\\",\\"id\\":\\"$id\\",\\"text\\":\\"$word\\"}}" >> "$NIGHTDESK_OUTBOX"
echo "$word" >&2
echo "$id $word" >> {runs}
while [ -e {hold} ]; do sleep 0.02; done
mkdir -p work bans
printf '%s\\n{signature}\\n' "$id" > "work/$id"
[ $((n % 3)) = 0 ] && echo "$id" > "bans/$(printf t%04d $((n - 1)))"
echo '{{"type":"assistant","message":{{"id":"1","content":"Done."}}}}'
echo '{{"type":"result","subtype":"success","total_cost_usd":{cost}}}'
"""


class World:
    """`venue` is `local`, `remote` for a plain one that the desk pushes to, or `gitea`, which needs that server."""

    def __init__(self, root, venue, gitea=None):
        self.root = root
        self.venue = venue
        self.base = "main"
        self.clone = Repo(root / "site", FILES)
        self.hosted = gitea.host_repo(self.clone) if gitea else None
        self.url = self.hosted.url if gitea else self._bare_origin()
        if gitea:
            header = f"Authorization: token {gitea.token}"
            self.clone.git("config", "--global", f"http.{gitea.url}.extraHeader", header)
        self.colleague = self.clone_to(root / "colleague")
        self.runs_file = root / "runs"
        self.runs_file.touch()
        self.hold = root / "hold"
        self.desk = self._desk(gitea)

        self.titles = []  # of the tasks that the owner has added
        self.refused = set()  # the tasks that they dropped, or whose request they closed
        self.snoozed = set()
        self.undone = {}  # by task whose work they reverted: how often it had been tried by then
        self.purged = set()  # the commits that they took off the base
        self.persons_commits = {}  # by a branch of the desk's, what a person has committed on it

    def _bare_origin(self):
        origin = self.root / "origin.git"
        self.clone.git("init", "-q", "--bare", "-b", "main", origin)
        self.clone.git("remote", "add", "origin", origin)
        self.clone.git("push", "-qu", "origin", "main")
        return str(origin)

    def _desk(self, gitea):
        script = AGENT.format(runs=self.runs_file, hold=self.hold, signature=SIGNATURE, cost=COST)
        agent = self.root / "agent.sh"
        agent.write_text(f"#!/bin/sh\n{script}")
        agent.chmod(0o755)
        desk = Desk(self.root / "home")
        desk.enrol(self.clone, check="sh check.sh", auto_merge=["routine"] if gitea else [])
        desk.configure(
            push=self.pushes,
            workers={"agent": {"agent": "claude", "command": [str(agent)], "env": ["ANTHROPIC_API_KEY"]}},
            night={"max_open_reviews": 100, "max_new_reviews": 100, "max_tries": 100, "budget_usd": 1000},
        )
        if gitea:
            forge = {"kind": "gitea", "token_command": f"echo {gitea.token}"}
            desk.configure(forges={gitea.host: forge})
        return desk

    @property
    def pushes(self):
        return self.venue != "local"

    def clone_to(self, path):
        shutil.rmtree(path, ignore_errors=True)
        subprocess.run(["git", "clone", "-q", "--no-local", self.url, path], check=True)
        return Repo(path)

    @property
    def stage(self):
        """The repository in which people merge and revert. With `push`, the owner's own clone never pulls that."""
        return self.colleague if self.pushes else self.clone

    def look(self):
        """Return the base's commit and the desk's branches, as git has them."""
        place = "refs/heads"
        if self.pushes:
            self.colleague.git("fetch", "-q", "--prune", "origin")
            place = "refs/remotes/origin"
        listing = self.stage.git("for-each-ref", "--format=%(refname) %(objectname)", place)
        tips = dict(line.removeprefix(f"{place}/").split() for line in listing.splitlines())
        return tips[self.base], {name: tip for name, tip in tips.items() if name.startswith("nightdesk/")}

    def tasks_in(self, commit, folder="work"):
        paths = self.stage.git("ls-tree", "--name-only", commit, f"{folder}/").split()
        return {path.removeprefix(f"{folder}/") for path in paths}

    def desks_work_in(self, commit):
        """Return the tasks whose file at `commit` is the one that the desk's agent wrote."""
        found = attempt(self.stage, "grep", "-l", SIGNATURE, commit, "--", "work") or ""
        return {path.rpartition("/")[2] for path in found.split()}

    def is_green(self, commit):
        return self.tasks_in(commit).isdisjoint(self.tasks_in(commit, "bans"))

    def history(self, commit):
        return set(self.stage.git("rev-list", commit).split())

    def runs(self):
        """Return the task and the word of each start of the agent."""
        return [line.split() for line in self.runs_file.read_text().splitlines()]

    def tries(self):
        return Counter(id for id, _ in self.runs())

    def start(self, command, kill_step=None):
        """Run a command in a process of its own, which is killed at that write or start of a program."""
        pid = os.fork()
        if pid:
            return pid
        try:
            with Disk(self.desk.home, kill_at(kill_step)).mounted() as disk, pytest.MonkeyPatch.context() as patch:
                patch.setattr(subprocess.Popen, "__init__", disk.starting(subprocess.Popen.__init__))
                perform(self.desk, command)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def kill(self, command, step):
        status = os.waitstatus_to_exitcode(os.waitpid(self.start(command, step), 0)[1])
        assert status in (0, -signal.SIGKILL)


def attempt(repo, *args):
    """Return git's output, or None if it fails."""
    run = subprocess.run(["git", "-C", repo.path, *args], capture_output=True, text=True)
    return None if run.returncode else run.stdout.strip()
