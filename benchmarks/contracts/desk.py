"""Give one task to the real `nightdesk` command, on a scratch home with a scripted child."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.contracts.manifest import ROOT, Commands
from benchmarks.contracts.records import Row
from benchmarks.contracts.shell import GIT_VARIABLES, git

_ENTRY = "task"


def try_task(folder: Path, commands: Commands, child: Sequence[str], contract: Sequence[str]) -> Row:
    """Add a task for the repository `folder/project`, make one try, and return how it went.

    `contract` holds the options for `add`. The child may read `folder/child`. The home stays, with the try's log.
    """
    home = folder / "desk"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    (folder / "child").mkdir(exist_ok=True)
    (folder / "user").mkdir(exist_ok=True)
    (home / "config.yaml").write_text(json.dumps(_build_config(folder, commands, child), indent=2))
    environment = commands.build_environment() | GIT_VARIABLES | {"HOME": str(folder / "user")}

    def run(*words: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-P", "-m", "nightdesk", "--home", str(home), *words]
        return subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )

    added = run("add", "--id", _ENTRY, "--project", "project", "--title", "Mend the bug", *contract)
    if added.returncode:
        return {"state": "refused", "detail": added.stderr.strip(), "flags": [], "tried": False, "home": str(home)}
    started = time.monotonic()
    worked = run("work", "--as", "child", "--max-entries", "1", "--max-idle", "1", "--interval", "1s")
    seconds = round(time.monotonic() - started, 1)
    entry = json.loads(run("show", _ENTRY, "--json").stdout)
    attempt = entry["attempts"][0] if entry["attempts"] else {}
    return {
        "state": entry["state"],
        "detail": attempt.get("detail") or (worked.stdout + worked.stderr).strip(),
        "flags": attempt.get("flags", []),
        "tried": attempt.get("outcome", "outage") != "outage",
        "attempt": attempt,
        "seconds": seconds,
        "version": git(ROOT, "rev-parse", "--short", "HEAD").strip(),
        "home": str(home),
    }


def describe(row: Row) -> str:
    """Return a try's outcome, with its flags or with why it is no review."""
    if row["state"] != "review":
        return f"{row['key']}: {row['state']}: {row['detail']}\n    in {row['home']}"
    flags = "".join(f"\n    flag: {flag}" for flag in row["flags"])
    return f"{row['key']}: review{flags}"


def _build_config(folder: Path, commands: Commands, child: Sequence[str]) -> dict[str, object]:
    project = {
        "path": str(folder / "project"),
        "check": commands.check,
        "setup": commands.setup,
        "env": list(commands.env),
        "reads": commands.reads,
        "writes": commands.writes,
        "timeout": "90s",
    }
    worker = {"command": list(child), "reads": [str(folder / "child")]}
    return {"sandbox": "required" if commands.sandbox else "off", "projects": [project], "workers": {"child": worker}}
