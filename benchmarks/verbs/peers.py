"""The same open work in Backlog.md and Taskwarrior, with no closed entries. Taskwarrior gets only the titles."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

from benchmarks.verbs.work import FACTS, Command, project, title, verify

# As `backlog task create` writes it, which would take hours.
_TASK = """\
---
id: TASK-{number}
title: {title}
status: To Do
assignee: []
created_date: '2026-12-01 09:00'
labels:
  - {project}
dependencies: []
ordinal: {number}000
---
"""
_PROSE = """
## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
{facts}
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 {verify}
<!-- AC:END -->
"""


class Backlog:
    name = "Backlog.md"

    def __init__(self, folder: Path, size: int, program: str, *, prose: bool) -> None:
        self._folder, self._size, self._program = folder, size, program
        if folder.exists():
            return
        folder.mkdir()
        for words in (
            ["git", "init"],
            [program, "init", "bench", "--defaults", "--integration-mode", "none"],
            [program, "config", "set", "remoteOperations", "false"],
        ):
            subprocess.run(words, cwd=folder, check=True, capture_output=True)
        for number in range(1, size + 1):
            text = _TASK.format(number=number, title=title(number), project=project(number))
            text += _PROSE.format(facts=FACTS, verify=verify(number)) if prose else ""
            (folder / "backlog" / "tasks" / f"task-{number} - {title(number).replace(' ', '-')}.md").write_text(text)

    def commands(self, round: int) -> dict[str, Command]:
        task, id = [self._program, "task"], str(self._size // 2 + round)
        words = {
            "add": ["create", title(round), "--plain"],
            "claim ID": ["edit", id, "--status", "In Progress", "--assignee", "one"],
            "note": ["edit", id, "--append-notes", "Looked at it."],
            "show": ["view", id, "--plain"],
        }
        listing = Command([*task, "list", "--plain"], self._size, self._folder)
        return {"list": listing} | {verb: Command([*task, *rest], folder=self._folder) for verb, rest in words.items()}


class Taskwarrior:
    name = "Taskwarrior"

    def __init__(self, folder: Path, size: int, program: str) -> None:
        self._size, self._task = size, [program, f"rc:{folder / 'taskrc'}"]
        if folder.exists():
            return
        folder.mkdir()
        (folder / "taskrc").write_text(f"data.location={folder}\nnews.version=2.6.0\n")
        tasks = [{"uuid": str(uuid.UUID(int=number + 1 << 96)), "description": title(number)} for number in range(size)]
        subprocess.run([*self._task, "import"], input=json.dumps(tasks), text=True, check=True, capture_output=True)

    def commands(self, round: int) -> dict[str, Command]:
        task, id = self._task, str(self._size // 2)
        return {
            "list": Command([*task, "list"], self._size),
            "add": Command([*task, "add", title(round)]),
            "claim ID": Command([*task, id, "start"], after=self._stop),
            "note": Command([*task, id, "annotate", "Looked at it."]),
            "show": Command([*task, id, "information"]),
        }

    def _stop(self) -> None:
        subprocess.run([*self._task, str(self._size // 2), "stop"], check=True, capture_output=True)


class BarePython:
    name = "Python"

    def commands(self, round: int) -> dict[str, Command]:
        return {"start": Command([sys.executable, "-c", "pass"])}
