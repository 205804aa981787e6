"""A worker's verbs, as the command line, MCP and the remote gate all offer them."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec.structs import asdict

from drain.workspace.profiles import profiles_of
from fleet import clock
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from fleet.secrets.mask import mask_of
from gate.model import roles
from gate.model.roles import Actor
from gate.policy import plan
from gate.policy.expiry import lease_status
from gate.storage.batch import Batch
from gate.storage.masking import refuse_secret_in_terms
from gate.verbs import adding, dispatch, leases, requests, writing
from gate.verbs.adding import MAX_TEXT as MAX_TEXT
from gate.verbs.adding import Draft as Draft
from gate.verbs.filing import FindingGroup
from gate.verbs.leases import ClaimedEntry, LeaseTerms
from nightdesk.api import views
from nightdesk.api.reader import QueueReader
from nightdesk.api.views import JsonObject
from nightdesk.runtime import config

DEFAULT_ATTENDANCE = "1h"
_POLL_S = 0.25


class WorkerApi(QueueReader):
    """One caller at a desk on this machine. It reads the config at most once, so make one for each call.

    The gate decides by the caller's role what is allowed: the owner may add, release, note, propose and escalate,
    and needs no token. A verb returns its entry in full, as it then is, unless its docstring says otherwise.
    """

    def __init__(self, home: Home, caller: Actor | str, say: Callable[[str], None] = lambda _: None) -> None:
        """`caller` is an actor, or the name of a worker on this machine. `say` gets the progress of `finish`."""
        super().__init__(home)
        self.actor = roles.worker(caller) if isinstance(caller, str) else caller
        self._say = say

    def add(self, drafts: list[Draft], places: Sequence[str] = ()) -> list[JsonObject]:
        """Add entries, all or none. `places` has the file and line of each draft, for error messages.

        A worker's task for a project where someone else is present goes to their inbox. An open entry that a
        draft repeats is returned in its place, marked `repeated`.
        """
        projects = {project.name for project in self._settings.projects}
        profiles = profiles_of(self._settings)
        for draft in drafts:
            refuse_secret_in_terms(asdict(draft), mask_of(self._home))
        findings = self._look_up_findings(drafts, places)
        without_check = self._settings.names_without_check
        with self._batch("add") as batch:
            added = adding.add(batch, drafts, projects, places, without_check=without_check, findings=findings)
            results = []
            for entry_file in added:
                if entry_file.entry.id in batch.writes.changes:
                    requests.send_request(batch, entry_file, profiles)
                    results.append(views.in_full(entry_file))
                else:
                    results.append(views.in_full(entry_file) | {"repeated": True})
        return results

    def current_project(self) -> str:
        """Return the name of the project that the current folder is in. Raises BadInput if there is none."""
        project = self._settings.project_at(Path.cwd())
        if not project:
            names = ", ".join(project.name for project in self._settings.projects)
            raise BadInput(f"the current folder is in no project: pass --project, one of {names}")
        return project.name

    def inbox(self) -> list[JsonObject]:
        """Return the entries that are assigned to the caller, next first."""
        self._end_what_has_run_out()
        with self._gate.batch() as batch:
            return [views.in_full(batch.get(entry.id)) for entry in dispatch.inbox(batch, self.actor.name)]

    def claim(
        self, id: str | None = None, project: str | None = None, lease: str | None = None, if_version: int | None = None
    ) -> JsonObject:
        """Take an entry, or without `id` the next workable one. The result also has the lease's `token`."""
        if project is not None:
            self._settings.project(project)  # A mistyped project must not pass for an empty queue.
        terms = self._lease_terms(lease)
        self._end_what_has_run_out()
        with self._batch("claim") as batch:
            if id:
                return _with_token(leases.claim(batch, id, terms, if_version))
            return _with_token(leases.claim_next(batch, terms, project))

    def accept(self, id: str | None = None, lease: str | None = None, if_version: int | None = None) -> JsonObject:
        """Claim an entry in the caller's inbox, or without `id` the next one there."""
        terms = self._lease_terms(lease)
        self._end_what_has_run_out()
        with self._batch("accept") as batch:
            return _with_token(dispatch.accept(batch, id, terms, if_version))

    def renew(self, id: str, token: str, lease: str | None = None, if_version: int | None = None) -> JsonObject:
        with self._batch("renew", token) as batch:
            return views.in_full(leases.renew(batch, id, lease, if_version))

    def release(self, id: str, token: str | None, if_version: int | None = None) -> JsonObject:
        with self._batch("release", token) as batch:
            return views.in_full(leases.release(batch, id, if_version))

    def finish(
        self, id: str, token: str, rev: str | None = None, bundle: Path | None = None, if_version: int | None = None
    ) -> JsonObject:
        """Have the desk judge the work at `rev` or in `bundle`, or with neither, the base."""
        # No other verb needs git and the sandbox, which are slow to import.
        from drain.tries import by_worker
        from drain.tries.submitted_commit import Submission
        from drain.workspace.context import RunContext
        from nightdesk.runtime import orders

        context = RunContext(self._home, self._settings, self._say)
        context.orders = orders.watch(self._home, self._settings)
        holder = self.actor._replace(token=token)
        by_worker.finish(context, holder, id, Submission(rev, bundle), if_version)
        return self.show(id)

    def note(self, id: str, token: str | None, text: str, if_version: int | None = None) -> JsonObject:
        text = self._masked(text)
        with self._batch("note", token) as batch:
            return views.in_full(writing.note(batch, id, text, if_version))

    def propose(
        self, id: str, token: str | None, text: str, approval: bool = False, if_version: int | None = None
    ) -> JsonObject:
        text = self._masked(text)
        with self._batch("propose", token) as batch:
            return views.in_full(writing.propose(batch, id, text, if_version, approval=approval))

    def escalate(self, id: str, token: str | None, reason: str, if_version: int | None = None) -> JsonObject:
        reason = self._masked(reason)
        with self._batch("escalate", token) as batch:
            return views.in_full(writing.escalate(batch, id, reason, if_version))

    def wait_for_answer(self, id: str, seconds: float) -> JsonObject:
        """Wait, at most `seconds`, until a request is accepted, replied to, or left to the queue."""
        deadline = time.monotonic() + seconds
        while True:
            with self._gate.batch(roles.OWNER) as batch:
                entry_file = batch.get(id)
            entry = entry_file.entry
            is_in_an_inbox = entry.state == "pending" and plan.assigned_worker(entry, batch.now) is not None
            is_unanswered = entry.message is not None and entry.message.reply is None
            if not (is_in_an_inbox and is_unanswered) or time.monotonic() >= deadline:
                return views.in_full(entry_file)
            time.sleep(_POLL_S)

    def reply(self, message: str, text: str, decline: bool = False) -> JsonObject:
        """Answer the request whose id is `message`."""
        text = self._masked(text)
        with self._batch("reply") as batch:
            return views.in_full(requests.reply(batch, message, text, decline=decline))

    def attend(self, project: str, length: str = DEFAULT_ATTENDANCE) -> JsonObject:
        """Be present in a project for a time. Return the `worker`, the `project`, and `until` when."""
        self._settings.project(project)
        with self._batch("attend") as batch:
            event = requests.attend(batch, project, clock.seconds(length))
        return {"worker": event.worker, "project": event.project, "until": event.until}

    def _look_up_findings(self, drafts: list[Draft], places: Sequence[str]) -> dict[int, list[FindingGroup]]:
        """Scan for what each draft's `finding` names, before the queue is locked. The keys count the drafts from 1."""
        findings = {}
        for number, draft in enumerate(drafts, 1):
            if draft.finding is None:
                continue
            from drain.filing.requested import look_up  # It needs git and the lenses, which are slow to import.

            try:
                if not self.actor.owns(draft.project):
                    raise roles.Refused(f"{self.actor.name} may ask only for the findings of its own projects")
                project = self._settings.project(draft.project)
                findings[number] = look_up(self._home, self._settings, project, self.actor, draft.finding)
            except DeskError as error:
                place = f"{places[number - 1]}: " if places else ""
                error.args = (f"{place}{error}",)
                raise
        return findings

    def _masked(self, text: str) -> str:
        """Hide secrets before a verb shortens the text, since one that is cut in two can no longer be found."""
        return config.mask(self._home).text(text)

    def _lease_terms(self, length: str | None) -> LeaseTerms:
        name = self.actor.name
        return LeaseTerms(name, length, profile=profiles_of(self._settings).get(name))

    def _end_what_has_run_out(self) -> None:
        """End expired leases and assignments. It is a batch of its own, so it stands even if the verb is refused.

        A killed run's outbox is replayed first, since its child writes by the lease.
        """
        with self._gate.batch() as batch:
            held = [entry.lease for entry in batch.busy(held=True) if entry.lease and entry.lease.process]
            if all(lease_status(batch, lease) != "expired" for lease in held):
                dispatch.expire_leases_and_assignments(batch)
                return
        # These need git and the sandbox, which are slow to import.
        from drain.child.leftovers import clear_leftovers
        from drain.workspace.context import RunContext

        clear_leftovers(RunContext(self._home, self._settings))
        with self._gate.batch() as batch:
            dispatch.expire_leases_and_assignments(batch)

    def _batch(self, verb: str, token: str | None = None) -> AbstractContextManager[Batch]:
        return self._gate.batch(self.actor._replace(token=token), verb)


def _with_token(claim: ClaimedEntry) -> JsonObject:
    return views.in_full(claim.entry_file) | {"token": claim.token}
