"""Record the nights in traces/ with the real program: `python -m scripts.record_nights`."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from fleet.git.command import Git

TRACES = Path(__file__).parents[1] / "traces"
_OWNER = {f"GIT_{who}_{key}": "owner" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
_CHILD = """
if test -e upload.sh; then echo "# The cause is still unknown." >> upload.sh
elif test -e slow.sh; then touch "$1/started"; sleep 60
else echo "exit 0" > slug.py
fi
git add --all && git commit --quiet --message "Try a fix"
"""


class Stage:
    """Three clean repositories and a home, after their first night."""

    def __init__(self, root: Path) -> None:
        self.root, self.day = root, 1
        for name in ("site", "api", "tools"):
            (root / "code" / name).mkdir(parents=True)
            self.git(name, "init", "--quiet", "--initial-branch=main")
            self.commit(name, {"README.md": "# Start\n\nRead the [guide](guide.md).\n", "guide.md": "# Guide\n"})
        (root / "desk").mkdir()
        self.configure()
        self.run("night")
        self.day += 1

    def configure(self, **keys: object) -> None:
        projects = [{"path": str(path)} for path in sorted((self.root / "code").iterdir())]
        workers = {"script": {"command": ["sh", "-c", _CHILD, "sh", str(self.root)]}}
        config = {"projects": projects, "sandbox": "off", "workers": workers, **keys}
        (self.root / "desk" / "config.yaml").write_text(json.dumps(config))

    def git(self, name: str, *args: str) -> None:
        Git(self.root / "code" / name, isolated=True).run(*args, env=_OWNER)

    def commit(self, name: str, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.root / "code" / name / path).write_text(text)
        self.git(name, "add", "--all")
        self.git(name, "commit", "--quiet", "--message", "Change")

    def task(self, name: str, title: str, script: str, files: dict[str, str]) -> None:
        self.commit(name, files)
        self.run("add", "--project", name, "--title", title, "--verify", f"sh {script}")

    def start(self, *args: str) -> subprocess.Popen[str]:
        env = {"PATH": os.environ["PATH"], "HOME": str(self.root), "TZ": "UTC", **_OWNER}
        env |= {"NIGHTDESK_HOME": str(self.root / "desk"), "NIGHTDESK_NOW": f"2027-03-{self.day:02}T04:15:00"}
        command = [sys.executable, "-P", "-m", "nightdesk", *args]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)

    def run(self, *args: str) -> str:
        process = self.start(*args)
        output, _ = process.communicate()
        if process.returncode:
            raise SystemExit(f"`nightdesk {args[0]}` exited {process.returncode}")
        return output


def quiet(stage: Stage) -> None:
    stage.run("night")


def busy(stage: Stage) -> None:
    stage.configure(night={"max_tries": 2})
    stage.git("site", "mv", "guide.md", "handbook.md")
    stage.commit("site", {})
    stage.task("api", "strip spaces from slugs", "test.sh", {"test.sh": "sh slug.py\n", "slug.py": "exit 1\n"})
    stage.task(
        "tools", "the upload loses its last chunk", "up.sh", {"up.sh": "sh upload.sh\n", "upload.sh": "exit 1\n"}
    )
    stage.run("add", "--project", "tools", "--title", "resume a broken upload", "--verify", "sh up.sh resume")
    stage.run("night")


def broken(stage: Stage) -> None:
    stage.day += 2
    for name in ("api", "tools"):
        (stage.root / "code" / name).rename(stage.root / name)
    (stage.root / "desk" / "queue").mkdir(exist_ok=True)
    (stage.root / "desk" / "queue" / "idea.md").write_text("---\ntitle: [unclosed\n---\n")
    stage.run("night")


def cut_short(stage: Stage) -> None:
    stage.git("site", "mv", "guide.md", "handbook.md")
    stage.commit("site", {})
    stage.task("api", "speed up the import", "slow.sh", {"slow.sh": "exit 1\n"})
    night = stage.start("night")
    while night.poll() is None and not (stage.root / "started").exists():
        time.sleep(0.05)
    night.send_signal(signal.SIGTERM)
    night.communicate()


def record(play: Callable[[Stage], None]) -> None:
    name = play.__name__.replace("_", "-")
    with tempfile.TemporaryDirectory() as folder:
        stage = Stage(Path(folder).resolve())
        play(stage)
        trace = "".join(path.read_text() for path in sorted(stage.root.glob("desk/traces/*.jsonl")))
        (TRACES / f"{name}.jsonl").write_text(trace.replace(str(stage.root), "~"))
        (TRACES / f"{name}.note.txt").write_text(stage.run("brief", "--trace", str(TRACES / f"{name}.jsonl")))


if __name__ == "__main__":
    for story in (quiet, busy, broken, cut_short):
        record(story)
