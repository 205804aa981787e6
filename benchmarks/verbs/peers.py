"""The same open work in Backlog.md and Taskwarrior, with no closed entries. Taskwarrior gets only the titles."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

from benchmarks.verbs.work import FACTS, TimedCommand, project, title, verify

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
        self._folder = folder
        self._size = size
        self._program = program
        if folder.exists():
            return
        folder.mkdir()
        for args in (
            ["git", "init"],
            [program, "init", "bench", "--defaults", "--integration-mode", "none"],
            [program, "config", "set", "remoteOperations", "false"],
        ):
            subprocess.run(args, cwd=folder, check=True, capture_output=True)
        for number in range(1, size + 1):
            text = _TASK.format(number=number, title=title(number), project=project(number))
            if prose:
                text += _PROSE.format(facts=FACTS, verify=verify(number))
            file_name = f"task-{number} - {title(number).replace(' ', '-')}.md"
            (folder / "backlog" / "tasks" / file_name).write_text(text)

    def commands(self, round: int) -> dict[str, TimedCommand]:
        task = [self._program, "task"]
        id = str(self._size // 2 + round)
        args_by_verb = {
            "add": ["create", title(round), "--plain"],
            "claim ID": ["edit", id, "--status", "In Progress", "--assignee", "one"],
            "note": ["edit", id, "--append-notes", "Looked at it."],
            "show": ["view", id, "--plain"],
        }
        commands = {"list": TimedCommand([*task, "list", "--plain"], min_lines=self._size, folder=self._folder)}
        for verb, args in args_by_verb.items():
            commands[verb] = TimedCommand([*task, *args], folder=self._folder)
        return commands


class Taskwarrior:
    name = "Taskwarrior"

    def __init__(self, folder: Path, size: int, program: str) -> None:
        self._size = size
        self._task = [program, f"rc:{folder / 'taskrc'}"]
        if folder.exists():
            return
        folder.mkdir()
        (folder / "taskrc").write_text(f"data.location={folder}\nnews.version=2.6.0\n")
        tasks = []
        for number in range(size):
            task_uuid = uuid.UUID(int=(number + 1) << 96)
            tasks.append({"uuid": str(task_uuid), "description": title(number)})
        subprocess.run([*self._task, "import"], input=json.dumps(tasks), text=True, check=True, capture_output=True)

    def commands(self, round: int) -> dict[str, TimedCommand]:
        task = self._task
        id = str(self._size // 2)
        return {
            "list": TimedCommand([*task, "list"], min_lines=self._size),
            "add": TimedCommand([*task, "add", title(round)]),
            "claim ID": TimedCommand([*task, id, "start"], after=self._stop),
            "note": TimedCommand([*task, id, "annotate", "Looked at it."]),
            "show": TimedCommand([*task, id, "information"]),
        }

    def _stop(self) -> None:
        subprocess.run([*self._task, str(self._size // 2), "stop"], check=True, capture_output=True)


class BarePython:
    """An interpreter that starts and does nothing: the least that any verb can cost."""

    name = "Python"

    def commands(self, round: int) -> dict[str, TimedCommand]:
        return {"start": TimedCommand([sys.executable, "-c", "pass"])}
