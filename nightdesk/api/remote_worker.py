"""A worker's verbs for the holder of a remote token, to whom other projects and their entries do not exist."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from fleet.errors import BadInput, DeskError, suggest
from fleet.home import Home
from gate.model.roles import Actor, Refused
from nightdesk.api.views import JsonObject
from nightdesk.api.worker import DEFAULT_ATTENDANCE, WorkerApi

_ANOTHER_ENTRY = "an entry of another project"


class TokenApi(WorkerApi):
    """A remote caller, kept to the `projects` that the config gives its worker. With none, it has them all.

    The gate itself hides an entry that a verb names. This class narrows the lists, and the names of projects.
    """

    def __init__(self, home: Home, caller: Actor) -> None:
        super().__init__(home, caller)
        try:
            worker = self._settings.workers.get(caller.name)
        except BadInput:  # Its message may quote any part of the config.
            raise DeskError("the desk's config has a fault, which `nightdesk doctor` there will show") from None
        self.actor = caller._replace(projects=tuple(worker.projects) if worker else ())

    def show(self, id: str) -> JsonObject:
        self._require_entry(id)
        return super().show(id)

    def wait_for_answer(self, id: str, seconds: float) -> JsonObject:
        self._require_entry(id)
        return super().wait_for_answer(id, seconds)

    def list_entries(self, ready: bool = False, everything: bool = False, project: str | None = None) -> JsonObject:
        self._require_project(project)
        listing = super().list_entries(ready, everything, project)
        if not self.actor.projects:
            return listing
        # A file with a fault may be of any project.
        return {"entries": [entry for entry in listing["entries"] if self.actor.owns(entry.project)], "faults": []}

    def inbox(self) -> list[JsonObject]:
        return [entry for entry in super().inbox() if self.actor.owns(entry["project"])]

    def claim(
        self, id: str | None = None, project: str | None = None, lease: str | None = None, if_version: int | None = None
    ) -> JsonObject:
        self._require_project(project)
        with self._dependencies_unnamed(id):
            return super().claim(id, project, lease, if_version)

    def accept(self, id: str | None = None, lease: str | None = None, if_version: int | None = None) -> JsonObject:
        with self._dependencies_unnamed(id):
            return super().accept(id, lease, if_version)

    def attend(self, project: str, length: str = DEFAULT_ATTENDANCE) -> JsonObject:
        self._require_project(project)
        return super().attend(project, length)

    def without_others(self, answer: JsonObject) -> JsonObject:
        """Return a verb's answer without the ids of other projects' entries that its own entries come after."""
        if not self.actor.projects:
            return answer
        plain: JsonObject = msgspec.to_builtins(answer)
        entries: list[dict[str, Any]] = [entry for entry in plain.get("entries", [plain]) if entry.get("after")]
        hidden = self._hidden(other for entry in entries for other in entry["after"])
        for entry in entries:
            entry["why"] = entry["why"] and _unnamed(entry["why"], hidden.intersection(entry["after"]))
            entry["after"] = [other for other in entry["after"] if other not in hidden]
        return plain

    def _require_project(self, name: str | None) -> None:
        if name is not None and not self.actor.owns(name):
            own = list(self.actor.projects)
            raise BadInput(f"{self.actor.name} has no project called {name!r}; {suggest(name, own)}")

    def _require_entry(self, id: str) -> None:
        if self.actor.projects and self._hidden([id]):
            raise Refused(f"there is no entry {id!r}")

    def _hidden(self, ids: Iterable[str]) -> set[str]:
        """Return those ids that name no readable entry of the caller's own projects."""
        wanted = set(ids)
        if not wanted:
            return wanted
        with self._gate.batch(self.actor) as batch:
            return {id for id in wanted if not batch.find_own(id)}

    @contextmanager
    def _dependencies_unnamed(self, id: str | None) -> Iterator[None]:
        """Keep the refusal of an entry from naming what it comes after in other projects."""
        try:
            yield
        except Refused as refusal:
            if id and self.actor.projects and not self._hidden([id]):
                refusal.args = (_unnamed(str(refusal), self._hidden(self.show(id)["after"])),)
            raise


def _unnamed(text: str, ids: set[str]) -> str:
    """Return the text with a few plain words in place of each of these ids."""
    return re.sub(r"[\w-]+", lambda word: _ANOTHER_ENTRY if word[0] in ids else word[0], text)
