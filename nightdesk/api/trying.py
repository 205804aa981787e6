"""Running an entry's contract, or making a try of it, on request: `verify`, `try`, and `add` at a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct

from drain.schedule.try_now import has_taker_now, try_now
from drain.tries.preview import ContractRun as ContractRun
from drain.tries.preview import preview
from drain.workspace.context import RunContext
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.entry import Entry
from gate.model.events import Try
from gate.model.roles import Actor
from gate.storage import liveness
from gate.storage.batch import Gate
from nightdesk.api import access, views
from nightdesk.api.views import JsonObject
from nightdesk.runtime import config, orders
from nightdesk.runtime.signals import caught_signals


class RequestedTry(Struct):
    """A try, and its entry as it left it. There is no `attempt` if the contract was green and proved nothing."""

    entry: JsonObject
    attempt: Try | None

    @property
    def succeeded(self) -> bool:
        """Whether it made a review or closed the entry."""
        if self.attempt is None:
            return bool(self.entry["state"] == "done")
        is_verified = self.attempt.outcome == "verified"
        return is_verified and self.entry["state"] in ("review", "done")


class _RequestContext(RunContext):
    """The context of a run that someone waits for, which only a signal stops."""

    def why_stop(self) -> str | None:
        return f"it was stopped by {self.signal()}" if self.signals else None


def run_contract(
    home: Home, actor: Actor, id: str, say: Callable[[str], None], rev: str | None = None, *, once: bool = False
) -> ContractRun:
    """Run an entry's contract on the base or on `rev`, and change nothing. `once` does not look for flakiness."""
    with Gate(home).batch(actor, "verify") as batch:
        entry = batch.get(id).entry
    with open_context(home, say) as context:
        return preview(context, entry, rev, once=once)


def make_try(
    home: Home, actor: Actor, id: str, say: Callable[[str], None], worker: str | None = None, *, again: bool = False
) -> RequestedTry:
    """Make one try of an entry now, as the owner."""
    access.require(home, actor, "try an entry")
    with Gate(home).batch(actor, "try") as batch:
        batch.get_open(id)
    with open_context(home, say) as context:
        attempt = try_now(context, id, worker, again=again)
    with Gate(home).batch() as batch:
        return RequestedTry(views.in_full(batch.get(id)), attempt)


def can_try(home: Home, entry: Entry) -> bool:
    """Whether to offer a try of the entry now."""
    try:
        settings = config.load(home)
    except DeskError:
        return False
    with Gate(home).batch() as batch:
        return has_taker_now(settings, batch, entry)


@contextmanager
def open_context(home: Home, say: Callable[[str], None]) -> Iterator[RunContext]:
    """Yield the context of something that the owner asks for now, and that a pause does not hold back."""
    context = _RequestContext(home, config.load(home), say)
    context.orders = orders.watch(home, context.settings, despite_pause=True)
    with caught_signals() as signals, liveness.register(home) as process:
        context.signals = signals
        context.process = process
        yield context
