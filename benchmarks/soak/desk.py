"""The desk under test, reached only through its command line."""

import json
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import msgspec


class Entry(msgspec.Struct):
    """A row of `list --json`."""

    id: str
    project: str
    title: str
    state: str
    reason: str | None
    branch: str | None
    url: str | None

    @property
    def fault(self) -> str:
        named = re.search(r"fault-\d+", self.title)
        return named[0] if named else self.title

    @property
    def is_open(self) -> bool:
        return self.state not in ("done", "dropped")


class Desk:
    def __init__(self, home: Path, config: dict[str, object], now: datetime) -> None:
        home.mkdir()
        (home / "config.yaml").write_text(json.dumps(config))
        self.home = home
        self.now = now

    def command(self, *words: str) -> list[str]:
        desk = [sys.executable, "-P", "-m", "nightdesk", "--home", str(self.home)]
        return ["env", f"NIGHTDESK_NOW={self.now.isoformat()}", *desk, *words]

    def ask(self, *words: str) -> bool:
        """Whether it did as it was asked. It may refuse, with a reason."""
        ran = subprocess.run(self.command(*words), capture_output=True, text=True, check=False)
        if ran.returncode not in (0, 1, 3) or "Traceback" in ran.stderr or "a bug in nightdesk" in ran.stderr:
            raise RuntimeError(f"nightdesk {' '.join(words)}: {ran.stderr}")
        return ran.returncode == 0

    def queue(self) -> dict[str, Entry]:
        listed = subprocess.run(self.command("list", "--all", "--json"), stdout=subprocess.PIPE, check=True)
        return {entry.id: entry for entry in msgspec.json.decode(listed.stdout, type=list[Entry])}
