"""`show` and `list`, which anyone may call. They stand apart from `WorkerApi` so that they import no writing verb."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from fleet import files
from fleet.errors import BadInput, suggest
from fleet.home import MAX_CONFIG_BYTES, Home
from gate.model.roles import OWNER
from gate.policy import plan
from gate.storage import index
from gate.storage.batch import Batch, Gate
from nightdesk.api import views
from nightdesk.api.views import JsonObject

if TYPE_CHECKING:
    from fleet.config.settings import Settings


class QueueReader:
    """Reads the queue of a desk on this machine. It reads the config at most once, so make one for each call."""

    def __init__(self, home: Home) -> None:
        home.require()
        self._home = home
        self._gate = Gate(home)

    @cached_property
    def _settings(self) -> "Settings":
        from nightdesk.runtime import config  # It is slow to import, and most verbs need no config.

        return config.load(self._home)

    def show(self, id: str) -> JsonObject:
        # As the owner, whose refusals are not traced: asking for a missing entry is no refused write.
        with self._gate.batch(OWNER) as batch:
            return views.in_full(batch.get(id))

    def list_entries(self, ready: bool = False, everything: bool = False, project: str | None = None) -> JsonObject:
        """Return the summaries of the open `entries`, and the `faults` of the queue's files.

        With `ready`, only what is workable now, next first. With `everything`, the closed entries too.
        """
        if ready and everything:
            raise BadInput("give ready or all, not both")
        with self._gate.batch() as batch:
            listing = batch.listing()  # This comes first, since it moves to closed/ what was closed by hand.
            closed = index.closed_entries(batch.store) if everything else index.Listing({}, [])
            faults = [*listing.unreadable, *closed.unreadable]
            faults += plan.dependency_faults(listing.entries, batch.state_of)
            faults += self._unknown_project_faults(batch)
            if ready:
                found = plan.ready(listing.entries.values(), batch)
            else:
                found = sorted((closed.entries | listing.entries).values(), key=lambda entry: entry.id)
        summaries = [views.summary(entry) for entry in found if project in (None, entry.project)]
        if project is not None and not summaries:
            self._settings.project(project)  # A mistyped project must not pass for an empty queue.
        return {"entries": summaries, "faults": faults}

    def _unknown_project_faults(self, batch: Batch) -> list[str]:
        """Return a fault for each project that open entries name and the config does not have.

        Loading the config would make `list` a sixth slower, so it is loaded only if a name is not among its words.
        """
        entries = batch.listing().entries.values()
        named = {entry.project for entry in entries}
        try:
            suspects = named - _words_in_config(self._home)
            if not suspects:
                return []
            known = [project.name for project in self._settings.projects]
        except BadInput:
            return []  # A broken config must not hide the queue.
        faults = []
        for name in sorted(suspects.difference(known)):
            first_id, *other_ids = (entry.id for entry in entries if entry.project == name)
            problem = f"no project is called {name!r}"
            if other_ids:
                problem += f" (named here and in {len(other_ids)} more)"
            faults.append(str(batch.get(first_id).error("project", f"{problem}; {suggest(name, known)}")))
        return faults


def _words_in_config(home: Home) -> set[str]:
    """Return each word of the config that could be a project's name, or the last part of its path or URL."""
    text = files.read_text(home.config, MAX_CONFIG_BYTES)
    return {word.removesuffix(".git") for word in re.findall(r"[\w.-]+", text)}
