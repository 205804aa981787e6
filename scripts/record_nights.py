"""Record the sample nights in traces/ with the real program: `python -m scripts.record_nights`.

Each scenario sets up a temporary home and runs a night in it. The trace and the note are saved under its name.
"""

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
from nightdesk.demo.story import Demo

TRACES = Path(__file__).parents[1] / "traces"
_OWNER_IDENTITY = {f"GIT_{who}_{key}": "owner" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
# The stand-in for an agent. It fails at the upload task, hangs on the slow one, and solves any other.
_AGENT_SCRIPT = """
if test -e upload.sh; then echo "# The cause is still unknown." >> upload.sh
elif test -e slow.sh; then touch "$1/started"; sleep 60
else echo "exit 0" > slug.py
fi
git add --all && git commit --quiet --message "Try a fix"
"""


class SampleDesk:
    """A home with three clean repositories, all under `root`, which has had its first night."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.day = 1  # of March 2027, as the program's clock will show it
        for name in ("site", "api", "tools"):
            (root / "code" / name).mkdir(parents=True)
            self.git(name, "init", "--quiet", "--initial-branch=main")
            self.commit(name, {"README.md": "# Start\n\nRead the [guide](guide.md).\n", "guide.md": "# Guide\n"})
        (root / "desk").mkdir()
        self.configure()
        self.run("night")
        self.day += 1

    def configure(self, **keys: object) -> None:
        """Write the config, with `keys` added to it."""
        projects = [{"path": str(path)} for path in sorted((self.root / "code").iterdir())]
        workers = {"script": {"command": ["sh", "-c", _AGENT_SCRIPT, "sh", str(self.root)]}}
        config = {"projects": projects, "sandbox": "off", "workers": workers, **keys}
        (self.root / "desk" / "config.yaml").write_text(json.dumps(config))

    def git(self, name: str, *args: str) -> None:
        Git(self.root / "code" / name, isolated=True).run(*args, env=_OWNER_IDENTITY)

    def commit(self, name: str, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.root / "code" / name / path).write_text(text)
        self.git(name, "add", "--all")
        self.git(name, "commit", "--quiet", "--message", "Change")

    def add_task(self, name: str, title: str, script: str, files: dict[str, str]) -> None:
        """Commit `files` to the project `name`, and add a task whose contract is that `script` passes."""
        self.commit(name, files)
        self.run("add", "--project", name, "--title", title, "--verify", f"sh {script}")

    def start(self, *args: str) -> subprocess.Popen[str]:
        """Start `nightdesk` with these arguments, at 04:15 on the current day."""
        env = {"PATH": os.environ["PATH"], "HOME": str(self.root), "TZ": "UTC", **_OWNER_IDENTITY}
        env |= {"NIGHTDESK_HOME": str(self.root / "desk"), "NIGHTDESK_NOW": f"2027-03-{self.day:02}T04:15:00"}
        command = [sys.executable, "-P", "-m", "nightdesk", *args]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)

    def run(self, *args: str) -> str:
        """Run `nightdesk` to its end, and return its output."""
        process = self.start(*args)
        output, _ = process.communicate()
        if process.returncode:
            raise SystemExit(f"`nightdesk {args[0]}` exited {process.returncode}")
        return output


def quiet(desk: SampleDesk) -> None:
    """Nothing has changed."""
    desk.run("night")


def busy(desk: SampleDesk) -> None:
    """A dead link and three tasks, with tries for only two of them."""
    desk.configure(night={"max_tries": 2})
    desk.git("site", "mv", "guide.md", "handbook.md")
    desk.commit("site", {})
    desk.add_task("api", "strip spaces from slugs", "test.sh", {"test.sh": "sh slug.py\n", "slug.py": "exit 1\n"})
    desk.add_task(
        "tools", "the upload loses its last chunk", "up.sh", {"up.sh": "sh upload.sh\n", "upload.sh": "exit 1\n"}
    )
    desk.run("add", "--project", "tools", "--title", "resume a broken upload", "--verify", "sh up.sh resume")
    desk.run("night")


def broken(desk: SampleDesk) -> None:
    """Two nights were missed, two repositories have gone, and an entry's file is malformed."""
    desk.day += 2
    for name in ("api", "tools"):
        (desk.root / "code" / name).rename(desk.root / name)
    (desk.root / "desk" / "queue").mkdir(exist_ok=True)
    (desk.root / "desk" / "queue" / "idea.md").write_text("---\ntitle: [unclosed\n---\n")
    desk.run("night")


def cut_short(desk: SampleDesk) -> None:
    """The night gets SIGTERM while an agent works."""
    desk.git("site", "mv", "guide.md", "handbook.md")
    desk.commit("site", {})
    desk.add_task("api", "speed up the import", "slow.sh", {"slow.sh": "exit 1\n"})
    night = desk.start("night")
    while night.poll() is None and not (desk.root / "started").exists():
        time.sleep(0.05)
    night.send_signal(signal.SIGTERM)
    night.communicate()


def record(scenario: Callable[[SampleDesk], None]) -> None:
    """Run the scenario in a new home, and save its trace and its note."""
    name = scenario.__name__.replace("_", "-")
    with tempfile.TemporaryDirectory() as folder:
        desk = SampleDesk(Path(folder).resolve())
        scenario(desk)
        _save(name, desk.root)


def record_demo() -> None:
    """Run the demo, and save its trace and its note, which the README shows."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        Demo(root, say=print).run()
        _save("demo", root)


def _save(name: str, root: Path) -> None:
    """Save the trace of the one home under `root`, without that path, and the note that it compiles to."""
    saved = TRACES / f"{name}.jsonl"
    trace = "".join(path.read_text() for path in sorted(root.glob("*/traces/*.jsonl")))
    saved.write_text(trace.replace(str(root), "~"))
    command = [sys.executable, "-P", "-m", "nightdesk", "--home", str(root / "empty"), "brief", "--trace", str(saved)]
    (TRACES / f"{name}.note.txt").write_bytes(subprocess.check_output(command))


if __name__ == "__main__":
    for scenario in (quiet, busy, broken, cut_short):
        record(scenario)
    record_demo()
