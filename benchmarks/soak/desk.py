"""The desk under test, reached only through its command line. All that it says is a claim."""

import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import msgspec

from benchmarks.soak.cases import name_in


class Entry(msgspec.Struct):
    """A row of `list --json`."""

    id: str
    project: str
    title: str
    state: str
    reason: str | None
    branch: str | None
    url: str | None
    flags: list[str]

    @property
    def key(self) -> tuple[str, str | None]:
        """The project, and the name of the case that the title speaks of."""
        return self.project, name_in(self.title)

    @property
    def is_open(self) -> bool:
        return self.state not in ("done", "dropped")


class Desk:
    """`source` is the folder of the code that runs. `heard` gathers all that it prints or sends."""

    def __init__(self, source: Path, home: Path, config: dict[str, object], now: datetime) -> None:
        home.mkdir()
        (home / "config.yaml").write_text(json.dumps(config))
        self.home = home
        self.now = now
        self.heard: list[str] = []
        self._source = source

    def command(self, *words: str) -> list[str]:
        variables = [f"NIGHTDESK_NOW={self.now.isoformat()}", f"PYTHONPATH={self._source}"]
        return ["env", *variables, sys.executable, "-P", "-m", "nightdesk", "--home", str(self.home), *words]

    def ask(self, *words: str) -> bool:
        """Return whether it says that it did as it was asked. It may refuse, with a reason."""
        ran = subprocess.run(self.command(*words), stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.heard.append(f"$ nightdesk {' '.join(words)}\n{ran.stdout}{ran.stderr}")
        if ran.returncode not in (0, 1, 3) or "Traceback" in ran.stderr or "a bug in nightdesk" in ran.stderr:
            raise RuntimeError(self.heard[-1])
        return ran.returncode == 0

    def queue(self) -> dict[str, Entry]:
        listed = subprocess.run(self.command("list", "--all", "--json"), stdout=subprocess.PIPE, check=True)
        return {entry.id: entry for entry in msgspec.json.decode(listed.stdout, type=list[Entry])}
