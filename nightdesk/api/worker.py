"""A worker's verbs, as the command line, MCP and the remote gate all offer them. Each returns JSON's kind of data."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from fleet import clock
from fleet.config.settings import Settings
from fleet.home import Home
from gate.model import roles
from gate.model.entry_file import EntryFile
from gate.policy import plan
from gate.storage.batch import Batch, Gate
from gate.verbs import adding, dispatch, leases, requests, writing
from gate.verbs.adding import Draft
from gate.verbs.leases import Claim, LeaseTerms
from nightdesk.api import listing, views
from nightdesk.runtime import config

View = dict[str, Any]
ATTENDANCE = "1h"
_POLL_S = 0.25


from drain.schedule.profiles import profiles_of as profiles_of


def add_drafts(
    gate: Gate, actor: roles.Actor, settings: Settings, drafts: list[Draft], places: Sequence[str] = ()
) -> list[EntryFile]:
    """A worker's task for a project where someone else is present goes to their inbox."""
    profiles = profiles_of(settings)
    with gate.batch(actor, "add") as batch:
        entry_files = adding.add(batch, drafts, {project.name for project in settings.projects}, places)
        for entry_file in entry_files:
            requests.route(batch, entry_file, profiles)
    return entry_files


class WorkerApi:
    """One worker at one desk. It reads the config once, so make one for each call."""

    def __init__(self, home: Home, name: str, *, remote: bool = False) -> None:
        home.require()
        self.name = name
        self._actor = roles.worker(name)._replace(remote=remote)
        self._gate = Gate(home)

    @cached_property
    def settings(self) -> Settings:
        return config.load(self._gate.home)

    def show(self, id: str) -> View:
        with self._gate.batch(roles.OWNER) as batch:  # A read that fails is no refused write.
            return views.whole(batch.get(id))

    def listed(self, ready: bool = False, everything: bool = False, project: str | None = None) -> View:
        return listing.find(self._gate, ready, everything, project)

    def inbox(self) -> list[View]:
        self._reap()
        with self._gate.batch() as batch:
            return [views.whole(batch.get(entry.id)) for entry in dispatch.inbox(batch, self.name)]

    def claim(
        self, id: str | None = None, project: str | None = None, lease: str | None = None, if_version: int | None = None
    ) -> View:
        if project is not None:
            self.settings.project(project)
        hold = self._hold(lease)
        self._reap()
        with self._batch("claim") as batch:
            return _taken(leases.claim(batch, id, hold, if_version) if id else leases.claim_next(batch, hold, project))

    def accept(self, id: str | None = None, lease: str | None = None, if_version: int | None = None) -> View:
        hold = self._hold(lease)
        self._reap()
        with self._batch("accept") as batch:
            return _taken(dispatch.accept(batch, id, hold, if_version))

    def renew(self, id: str, token: str, lease: str | None = None, if_version: int | None = None) -> View:
        with self._batch("renew", token) as batch:
            return views.whole(leases.renew(batch, id, lease, if_version))

    def release(self, id: str, token: str, if_version: int | None = None) -> View:
        with self._batch("release", token) as batch:
            return views.whole(leases.release(batch, id, if_version))

    def finish(
        self, id: str, token: str, rev: str | None = None, bundle: Path | None = None, if_version: int | None = None
    ) -> View:
        from drain.tries import by_worker
        from drain.tries.submitted_commit import Submission
        from drain.workspace.context import RunContext

        context, actor = RunContext(self._gate.home, self.settings), self._actor._replace(token=token)
        by_worker.finish(context, actor, id, Submission(rev, bundle), if_version)
        return self.show(id)

    def note(self, id: str, token: str, text: str, if_version: int | None = None) -> View:
        with self._batch("note", token) as batch:
            return views.whole(writing.note(batch, id, text, if_version))

    def propose(self, id: str, token: str, text: str, approval: bool = False, if_version: int | None = None) -> View:
        with self._batch("propose", token) as batch:
            return views.whole(writing.propose(batch, id, text, if_version, approval=approval))

    def escalate(self, id: str, token: str, reason: str, if_version: int | None = None) -> View:
        with self._batch("escalate", token) as batch:
            return views.whole(writing.escalate(batch, id, reason, if_version))

    def add(self, drafts: list[Draft]) -> list[View]:
        return [views.whole(entry_file) for entry_file in add_drafts(self._gate, self._actor, self.settings, drafts)]

    def answer(self, id: str, seconds: float) -> View:
        """Wait for a request to be taken, replied to, or left to the queue."""
        deadline = time.monotonic() + seconds
        while True:
            with self._gate.batch(roles.OWNER) as batch:
                entry_file = batch.get(id)
                entry = entry_file.entry
                waiting = entry.state == "pending" and plan.addressee(entry, batch.now)
            if not (waiting and entry.message and entry.message.reply is None) or time.monotonic() >= deadline:
                return views.whole(entry_file)
            time.sleep(_POLL_S)

    def reply(self, message: str, text: str, decline: bool = False) -> View:
        with self._batch("reply") as batch:
            return views.whole(requests.reply(batch, message, text, decline=decline))

    def attend(self, project: str, length: str = ATTENDANCE) -> View:
        self.settings.project(project)
        with self._batch("attend") as batch:
            event = requests.attend(batch, project, clock.seconds(length))
        return {"worker": event.worker, "project": event.project, "until": event.until}

    def _hold(self, lease: str | None) -> LeaseTerms:
        return LeaseTerms(self.name, lease, profile=profiles_of(self.settings).get(self.name))

    def _reap(self) -> None:
        with self._gate.batch() as batch:
            leases.reap(batch)
            dispatch.lapse(batch)

    @contextmanager
    def _batch(self, verb: str, token: str | None = None) -> Iterator[Batch]:
        with self._gate.batch(self._actor._replace(token=token), verb) as batch:
            yield batch


def _taken(claim: Claim) -> View:
    return views.whole(claim.entry_file) | {"token": claim.token}
