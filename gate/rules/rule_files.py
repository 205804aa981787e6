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
from gate.rules.rule import CLOSING, FORMAT, Rule, objection
from gate.storage.batch import Batch
from gate.storage.journal import Rename

MAX_BYTES = 1 << 16
_LONGEST_SNOOZE = "365d"
_ID = re.compile(r"\w[\w.-]*")
_HEADING = "# A standing rule of nightdesk. You may edit it; without `project` it holds in every project.\n"


class RuleFiles:
    """Files move when the batch commits. `paths` also has those that cannot be read, and `faults` says why."""

    def __init__(self, batch: Batch) -> None:
        self._renames = batch.writes.renames
        self._root = batch.store.home.root
        self._folder = self._root / "rules"
        self.paths: dict[str, Path] = {}
        self.faults: list[str] = []
        self.active = self._load(self._folder)
        self.suspended = self._load(self._folder / "suspended")

    def add(self, id: str, rule: Rule) -> None:
        fields = {key: value for key, value in msgspec.to_builtins(rule).items() if value is not None}
        if rule.decision in CLOSING:
            del fields["limit"]
        self.paths[id], self.active[id] = self._folder / f"{id}.yaml", rule
        self._folder.mkdir(exist_ok=True)
        with (draft := self._folder / f".{id}.draft").open("wb") as file:
            file.write((_HEADING + yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)).encode())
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
        target = folder / self.paths[id].name
        if os.path.lexists(target):
            asides = (folder / f"{target.name}.{number}" for number in count(1))
            self._renames.append(Rename(target, next(aside for aside in asides if not os.path.lexists(aside))))
        self._renames.append(Rename(self.paths[id], target))
        self.paths[id] = target

    def _load(self, folder: Path) -> dict[str, Rule]:
        rules = {}
        for path in sorted(folder.glob("[!.]*")):
            if path.suffix.lower() in (".yaml", ".yml"):
                try:
                    rules[path.stem] = self._read(path)
                except BadInput as error:
                    self.faults.append(files.printable(str(error).replace(f"{self._root}/", "")))
        return rules

    def _read(self, path: Path) -> Rule:
        if (first := self.paths.setdefault(path.stem, path)) != path:
            raise BadInput(f"{path}: {first} has the same name")
        if not _ID.fullmatch(path.stem):
            raise BadInput(f"{path}: name a rule's file with letters, digits and .-_")
        document = YamlDocument(files.read_text(path, MAX_BYTES), str(path))
        document.require_format(FORMAT)
        rule = document.read(Rule)
        if why := objection(rule):
            raise BadInput(f"{path}: {why}")
        if rule.length and clock.seconds(rule.length) > clock.seconds(_LONGEST_SNOOZE):
            raise document.error(["length"], f"a rule snoozes for {_LONGEST_SNOOZE} at most")
        return rule
