"""The calls that change nothing."""

from nightdesk.api.views import JsonObject
from nightdesk.server.remote.calls.call import EntryId, ProjectName, WorkerCall
from nightdesk.server.remote.client import AnyWorkerApi


class ListCall(WorkerCall, kw_only=True):
    """List the queue's open entries. With `ready`, only what is workable now, next first; with `all`, closed too."""

    ready: bool = False
    all: bool = False
    project: ProjectName | None = None

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.list_entries(ready=self.ready, everything=self.all, project=self.project)


class ShowCall(WorkerCall, kw_only=True):
    """Read one entry whole: its facts, its verify command, the paths it may change (`locks`), attempts and notes."""

    id: EntryId

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.show(self.id)


class InboxCall(WorkerCall, kw_only=True):
    """List what is assigned to you, and other workers' requests. Take one with accept, or answer it with reply."""

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return {"entries": api.inbox()}
