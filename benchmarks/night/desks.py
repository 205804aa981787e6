"""A home, and what its commands cost as whole processes."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

# A process starts with its parent's peak memory as its own, so the one that is measured needs a small parent.
_METER = """
import os, sys, time
started = time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, used = os.wait4(pid, 0)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, megabytes)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    """`cpu` includes the children's. `megabytes` is the peak of the largest process."""

    wall: float
    cpu: float
    megabytes: float


def measure(*command: str | Path) -> Cost:
    ran = subprocess.run([sys.executable, "-S", "-c", _METER, *command], capture_output=True, text=True, check=False)
    if ran.returncode:
        sys.exit(f"{' '.join(map(str, command[:8]))} failed:\n{ran.stderr}")
    return Cost(*map(float, ran.stdout.split()))


def compare(runs: int, *jobs: Callable[[], Cost]) -> list[Cost]:
    """Each job's median. They take turns, so that a change in the machine's load falls on all alike."""
    rounds = [[job() for job in jobs] for _ in range(runs)]
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


class Desk:
    """Its clock stands at 04:15 of `date`."""

    def __init__(self, home: Path, repositories: Sequence[Path], advisories: Path) -> None:
        self.home = home
        self.projects = [path.name for path in repositories]
        self.date = datetime.now().astimezone().date()
        home.mkdir()
        self._config: dict[str, object] = {}
        # The advisories' age is judged by the desk's clock, which runs ahead.
        self.configure(projects=list(map(str, repositories)), advisories={"source": str(advisories), "max_age": "999d"})

    def configure(self, **keys: object) -> None:
        self._config |= keys
        (self.home / "config.yaml").write_text(json.dumps(self._config, indent=2))

    def run(self, *words: str | Path) -> Cost:
        return measure(*self._command(), *words)

    def start(self, *words: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*self._command(), *words], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )

    def next_night(self) -> Cost:
        self.date += timedelta(days=1)
        return self.run("night")

    def add(self, count: int) -> None:
        """Open tasks, spread over the projects."""
        tasks = [
            {"project": self.projects[n % len(self.projects)], "title": f"Task {n}", "verify": "make test"}
            for n in range(count)
        ]
        (batch := self.home / "batch.json").write_text(json.dumps(tasks))
        self.run("add", "--from", batch)

    def require_quiet(self) -> None:
        """A night that failed early would be fast too."""
        told = subprocess.run([*self._command(), "brief", "--json"], capture_output=True, check=True)
        facts = json.loads(told.stdout)["facts"]
        troubles = ("changed", "skipped", "outages", "cut_short", "faults", "unreadable")
        wrong = {name: facts[name] for name in troubles if facts[name]}
        if wrong or facts["looked_at"] != len(self.projects):
            sys.exit(f"no quiet night: {facts['looked_at']} of {len(self.projects)} projects were looked at; {wrong}")

    def _command(self) -> list[str | Path]:
        program = [sys.executable, "-P", "-m", "nightdesk", "--home", str(self.home)]
        return ["env", f"NIGHTDESK_NOW={self.date}T04:15", *program]
