"""Desks of a given size, filled through the gate, and the verbs that are timed on them."""

import json
import os
import re
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.verbs.work import FACTS, PROJECTS, TimedCommand, project, title, verify
from fleet.home import Home
from gate.model import roles
from gate.model.ids import generated_id
from gate.storage.batch import Gate
from gate.verbs import adding, answering, leases
from gate.verbs.adding import Draft

NIGHTS = 365
PROGRAM = str(Path(sys.executable).with_name("nightdesk"))


def make_past_desk(folder: Path, closed: int) -> None:
    """Create a desk in which this many entries were added and done in the course of a year."""
    home = Home(folder)
    home.create()
    home.config.write_text("projects:\n" + "".join(f"  - path: ~/code/{name}\n    check: make\n" for name in PROJECTS))
    for night in range(NIGHTS):
        os.environ["NIGHTDESK_NOW"] = f"{date.today() - timedelta(days=NIGHTS - night)}T09:00"  # noqa: DTZ011
        with Gate(home).batch(roles.OWNER) as batch:
            drafts = [_draft(number) for number in range(night, closed, NIGHTS)]
            for entry_file in adding.add(batch, drafts, PROJECTS):
                answering.mark_done(batch, entry_file, note=None)
    del os.environ["NIGHTDESK_NOW"]


class Nightdesk:
    """A copy of the desk `past`, with `size` open entries, of which one in ten comes after another."""

    name = "nightdesk"

    def __init__(self, folder: Path, size: int, past: Path) -> None:
        self.home = Home(folder)
        if not folder.exists():
            shutil.copytree(past, folder, copy_function=_link_if_closed)
            with Gate(self.home).batch(roles.OWNER) as batch:
                first = batch.store.ledger.last_number + 1
                drafts = [_draft(number) for number in range(size)]
                for number in range(9, size, 10):
                    drafts[number].after = [generated_id(first + number - 3)]
                adding.add(batch, drafts, PROJECTS)
        ids = [entry["id"] for entry in self.listed("--ready")]
        self._id = ids[len(ids) // 2]
        self._ready_count = len(ids)

    def commands(self, round: int) -> dict[str, TimedCommand]:
        desk = [PROGRAM, "--home", str(self.home.root)]
        id = self._id
        new = ["--project", project(round), "--title", title(round), "--verify", "make test"]
        return {
            "list": TimedCommand([*desk, "list", "--ready"], min_lines=self._ready_count),
            "add": TimedCommand([*desk, "add", *new]),
            "claim ID": TimedCommand([*desk, "claim", id, "--as", "one"], after=self._release),
            "claim": TimedCommand([*desk, "claim", "--as", "one"], after=self._release),
            "note": TimedCommand([*desk, "note", id, "Looked at it."]),
            "show": TimedCommand([*desk, "show", id]),
        }

    def sees_hand_edit(self) -> bool:
        """Whether `list` shows an edit that keeps the file's inode, size and time of modification."""
        path = self.home.queue / f"{self._id}.md"
        before = path.stat()
        text = path.read_text()
        word = "Heal" if "Mend" in text else "Mend"
        path.write_text(re.sub("Mend|Heal", word, text))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return any(entry["id"] == self._id and word in entry["title"] for entry in self.listed())

    def listed(self, *flags: str) -> list[dict[str, Any]]:
        args = [PROGRAM, "--home", str(self.home.root), "list", "--json", *flags]
        result = subprocess.run(args, capture_output=True, check=True)
        entries: list[dict[str, Any]] = json.loads(result.stdout)
        return entries

    def _release(self) -> None:
        with Gate(self.home).batch(roles.OWNER) as batch:
            (held,) = batch.busy(held=True)
            leases.release(batch, held.id)


def _draft(number: int) -> Draft:
    """Return the draft with this number. One in five has a lock, and one in four a priority."""
    return Draft(
        project=project(number),
        title=title(number),
        verify=verify(number),
        facts=FACTS,
        locks=[f"src/part_{number}.py"] if number % 5 == 0 else [],
        priority=number % 200 if number % 4 == 0 else 100,
        weak_verify=True,
    )


def _link_if_closed(source: str, target: str) -> None:
    """Copy a file, but link that of a closed entry: there are many, and nothing changes them."""
    if Path(source).parent.name == "closed":
        os.link(source, target)
    else:
        shutil.copy(source, target)
