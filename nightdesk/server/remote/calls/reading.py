"""The calls that change nothing."""

from nightdesk.api.worker import View
from nightdesk.server.remote.calls.call import Call, Id, Project
from nightdesk.server.remote.client import AnyCounter


class List(Call, kw_only=True):
    """List the queue's open entries. With `ready`, only what is workable now, next first; with `all`, closed too."""

    ready: bool = False
    all: bool = False
    project: Project | None = None

    def run(self, counter: AnyCounter) -> View:
        return counter.listed(self.ready, self.all, self.project)


class Show(Call, kw_only=True):
    """Read one entry whole: its facts, its verify command, the paths it may change (`locks`), attempts and notes."""

    id: Id

    def run(self, counter: AnyCounter) -> View:
        return counter.show(self.id)


class Inbox(Call, kw_only=True):
    """List what is assigned to you, and other workers' requests. Take one with accept, or answer it with reply."""

    def run(self, counter: AnyCounter) -> View:
        return {"entries": counter.inbox()}
