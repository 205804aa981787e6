"""The rules' files. A rule's state is the folder that it is in, so the desk never rewrites what the owner typed."""

import os
import re
from itertools import count
from pathlib import Path

import msgspec
import yaml

from fleet import clock, files
from fleet.errors import BadInput
from fleet.yaml.typed import YamlDocument
from gate.rules.rule import CLOSING_ANSWERS, FORMAT, Rule, why_invalid
from gate.storage.batch import Batch
from gate.storage.journal import Rename

MAX_BYTES = 1 << 16
_LONGEST_SNOOZE = "365d"
_ID = re.compile(r"\w[\w.-]*")
_HEADING = "# A standing rule of nightdesk. You may edit it; without `project` it holds in every project.\n"


class RuleFiles:
    """The rules under rules/, by id. A file is moved only when the batch commits.

    `paths` also has the files that cannot be read, and `faults` says why they cannot.
    """

    def __init__(self, batch: Batch) -> None:
        self._renames = batch.writes.renames
        self._root = batch.store.home.root
        self._folder = self._root / "rules"
        self.paths: dict[str, Path] = {}
        self.faults: list[str] = []
        self.active = self._load_folder(self._folder)
        self.suspended = self._load_folder(self._folder / "suspended")

    def add(self, id: str, rule: Rule) -> None:
        """Write a new rule to a hidden draft, which the commit renames into place."""
        fields = {key: value for key, value in msgspec.to_builtins(rule).items() if value is not None}
        if rule.decision in CLOSING_ANSWERS:
            del fields["limit"]
        text = _HEADING + yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
        self.paths[id] = self._folder / f"{id}.yaml"
        self.active[id] = rule
        self._folder.mkdir(exist_ok=True)
        draft = self._folder / f".{id}.draft"
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        self._renames.append(Rename(draft, self.paths[id]))

    def suspend(self, id: str) -> None:
        self._move(id, self._folder / "suspended")
        self.suspended[id] = self.active.pop(id)

    def resume(self, id: str) -> None:
        self._move(id, self._folder)
        self.active[id] = self.suspended.pop(id)

    def revoke(self, id: str) -> None:
        self._move(id, self._folder / "revoked")

    def _move(self, id: str, folder: Path) -> None:
        """Have the commit move a rule's file to `folder`. A file of that name there gets a number first."""
        target = folder / self.paths[id].name
        if os.path.lexists(target):
            numbered_paths = (folder / f"{target.name}.{number}" for number in count(1))
            free_path = next(path for path in numbered_paths if not os.path.lexists(path))
            self._renames.append(Rename(target, free_path))
        self._renames.append(Rename(self.paths[id], target))
        self.paths[id] = target

    def _load_folder(self, folder: Path) -> dict[str, Rule]:
        rules = {}
        for path in sorted(folder.glob("[!.]*")):
            if path.suffix.lower() in (".yaml", ".yml"):
                try:
                    rules[path.stem] = self._read(path)
                except BadInput as error:
                    message = str(error).replace(f"{self._root}/", "")
                    self.faults.append(files.printable(message))
        return rules

    def _read(self, path: Path) -> Rule:
        first = self.paths.setdefault(path.stem, path)
        if first != path:
            raise BadInput(f"{path}: {first} has the same name")
        if not _ID.fullmatch(path.stem):
            raise BadInput(f"{path}: name a rule's file with letters, digits and .-_")
        document = YamlDocument(files.read_text(path, MAX_BYTES), str(path))
        document.require_format(FORMAT)
        rule = document.read(Rule)
        why = why_invalid(rule)
        if why:
            raise BadInput(f"{path}: {why}")
        if rule.length and clock.seconds(rule.length) > clock.seconds(_LONGEST_SNOOZE):
            raise document.error(["length"], f"a rule snoozes for {_LONGEST_SNOOZE} at most")
        return rule
