"""The order of a night: reap, scan, file, drain, tell."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import takewhile

from drain.child import leftovers
from drain.filing import intake
from drain.reviews import reconcile
from drain.schedule import eligibility, loop
from drain.schedule.limits import Limits
from drain.workspace.base import Base
from drain.workspace.context import RunContext, Stopped
from fleet import clock
from fleet.bugs import explain
from fleet.errors import BadInput
from fleet.home import Home
from gate import rules
from gate.model.entry import Entry
from gate.model.events import Confined, NightClosed, NightOpened, Outage, Standing
from gate.policy import standing
from gate.storage import liveness
from gate.storage.batch import Batch, Gate
from gate.verbs import closing, dispatch, leases
from lenses.model import Scan
from lenses.scan import scan_all
from nightdesk.delivery import compose, unsent_note
from nightdesk.delivery.compose import ComposedNote
from nightdesk.night import housekeeping, machine, network, opening
from nightdesk.runtime import config, services
from nightdesk.runtime.lock import run_lock
from nightdesk.timer.plan import timeout_s


def run(
    home: Home, say: Callable[[str], None], caught: list[str], *, scheduled: bool
) -> tuple[ComposedNote, Exception | None]:
    """The note, and what failed on the way to it, if anything. `caught` is from `signals`."""
    with run_lock(home), liveness.register(home) as process, ExitStack() as stack:
        started, gate, night = time.monotonic(), Gate(home), clock.night_of(clock.now())
        context, error, opened = None, None, NightOpened(night=night)
        try:
            context = RunContext(home, config.load(home), say)
            context.night, context.process, context.signal = night, process, lambda: next(iter(caught), None)
            opened = opening.judge(home, context.settings, night, scheduled=scheduled)
        except Exception as failure:
            error = failure
        if context and opened.late and (finished := opening.finished(home, context.settings)):
            say(f"the night of {finished} has already run")
            return compose.tell(home, finished), None
        gate.tell(opened)
        unsent_note.own_up(gate, night)
        if context and not (error or opened.holiday):
            stack.enter_context(machine.awake())
            if scheduled:
                stack.enter_context(machine.killed_after(timeout_s(context.settings)))
            try:
                _work(context, opened)
            except Exception as failure:
                error = failure
        _close(gate, context, opened, time.monotonic() - started, _failure(home, error, caught))
        return compose.tell(home, night), error


def _work(context: RunContext, opened: NightOpened) -> None:
    context.gate.tell(Confined(name=context.sandbox.name, why=context.sandbox.why))
    _reap(context)
    limits = Limits.so_far(context)  # Only now, since the tries that were reaped count too.
    if opened.late:
        limits.no_children = "late"
        if not network.wait(context.settings, context.signal):
            context.say("no host of the config answers; going on without the network")
    bases = _sync(context, opened.paused)
    scans = _scan(context, bases)
    if not context.signal():
        _file(context, bases, scans)
        _drain(context, bases, limits)
    housekeeping.clear_old_logs(context)
    housekeeping.commit_home(context)


def _reap(context: RunContext) -> None:
    leftovers.clear(context)
    housekeeping.clear_mirrors(context)
    with context.gate.batch() as batch:
        leases.reap(batch)
        dispatch.lapse(batch)
        closing.sweep(batch)


def _sync(context: RunContext, paused: list[str]) -> dict[str, Base]:
    if not context.settings.projects:
        context.gate.tell(Outage(reason="no project is enrolled: run `nightdesk init PATH`", recurs=True))
    bases = {}
    for project in context.settings.projects:
        with _guard(context, project.name):
            if not context.signal() and project.name not in paused:
                bases[project.name] = Base.sync(context.home, context.settings, project)
    return bases


def _scan(context: RunContext, bases: dict[str, Base]) -> list[Scan]:
    if bases:
        context.say(f"scanning {', '.join(bases)}" if len(bases) < 6 else f"scanning {len(bases)} projects")
    scanning = scan_all([base.target() for base in bases.values()], None, context.home.cache)
    scans = list(takewhile(lambda _: not context.signal(), scanning))
    scanning.close()
    return scans


def _file(context: RunContext, bases: dict[str, Base], scans: list[Scan]) -> None:
    """Reviews are reconciled first, so that what they left open is filed anew."""
    last, reviews = intake.last_scans(context), defaultdict(list)
    with context.gate.batch() as batch:
        for entry in batch.busy():
            reviews[entry.project].append(entry)
    for name, base in bases.items():
        with _guard(context, name):
            reconcile.reconcile(context, base, reviews[name])
    with context.gate.batch(verb="file") as batch:
        intake.take_in_all(context, batch, zip(bases.values(), scans, strict=True), last)
    _apply_rules(context)


def _drain(context: RunContext, bases: dict[str, Base], limits: Limits) -> None:
    if refusal := context.sandbox.refusal():
        context.gate.tell(Outage(reason=refusal, recurs=True))
    else:
        loop.Drain(context, bases, limits).run()
    for base in bases.values():
        reconcile.conclude(context, base)
    _apply_rules(context)


def _apply_rules(context: RunContext) -> None:
    with context.gate.batch(verb="decide") as batch:
        rules.apply(batch)


def _close(gate: Gate, context: RunContext | None, opened: NightOpened, seconds: float, failure: str | None) -> None:
    unsent_note.mark(gate.home, opened.night)
    with gate.batch() as batch:
        queue = _standing(batch, context, opened.paused)
        queue.outdated = services.complaints(gate.home)
        batch.emit(NightClosed(night=opened.night, standing=queue, seconds=round(seconds, 2), failure=failure))


def _standing(batch: Batch, context: RunContext | None, paused: list[str]) -> Standing:
    if not context:
        return standing.take(batch, lambda _: standing.TONIGHT, None, rules.faults(batch))
    settings = context.settings
    projects = {project.name for project in settings.projects}

    def prospect(entry: Entry) -> standing.Prospect:
        return standing.TONIGHT if entry.project in paused else eligibility.prospect(settings, entry, batch.now)

    return standing.take(batch, prospect, projects, rules.faults(batch))


def _failure(home: Home, error: Exception | None, caught: list[str]) -> str | None:
    if isinstance(error, BadInput):
        return str(error).replace(f"{home.root}/", "")
    if error:
        return explain(error, home)
    return f"stopped by {caught[0]}" if caught else None


@contextmanager
def _guard(context: RunContext, project: str) -> Iterator[None]:
    """One project's failure does not stop the others."""
    try:
        yield
    except Stopped:
        pass
    except Exception as error:
        context.take_out(project, error)
