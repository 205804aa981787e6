"""The order of a night: reap, scan, file, drain, tell."""

import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import takewhile

from drain import housekeeping, intake, leftovers, loop, reconcile, takers
from drain.base import Base
from drain.limits import Limits
from drain.shift import Shift, Stopped
from fleet import clock, config, files
from fleet.bugs import explain
from fleet.errors import BadInput
from fleet.halt import HALT
from fleet.home import Home
from gate import pulse, rules, standing
from gate.door import Batch, Gate
from gate.entry import Entry
from gate.events import Confined, NightClosed, NightOpened, Outage, Standing
from gate.roles import Refused
from gate.verbs import closing, dispatch, leases
from lenses.model import Scan
from lenses.scan import scan_all
from nightdesk import running, telling, untold
from nightdesk.telling import Told
from nightdesk.timer import machine, network, opening
from nightdesk.timer.plan import timeout_s


def run(home: Home, say: Callable[[str], None], caught: list[str], *, scheduled: bool) -> tuple[Told, Exception | None]:
    """The note, and what failed on the way to it, if anything. `caught` is from `signals`."""
    with lock(home), pulse.beat(home) as process, ExitStack() as stack:
        started, gate, night = time.monotonic(), Gate(home), clock.night_of(clock.now())
        shift, error, opened = None, None, NightOpened(night=night)
        try:
            shift = Shift(home, config.load(home), say)
            shift.night, shift.process, shift.signal = night, process, lambda: next(iter(caught), None)
            opened = opening.judge(home, shift.settings, night, scheduled=scheduled)
        except Exception as failure:
            error = failure
        if shift and opened.late and (finished := opening.finished(home, shift.settings)):
            say(f"the night of {finished} has already run")
            return telling.tell(home, finished), None
        gate.tell(opened)
        untold.own_up(gate, night)
        if shift and not (error or opened.holiday):
            stack.enter_context(machine.awake())
            if scheduled:
                stack.enter_context(machine.killed_after(timeout_s(shift.settings)))
            try:
                _work(shift, opened)
            except Exception as failure:
                error = failure
        _close(gate, shift, opened, time.monotonic() - started, _failure(home, error, caught))
        return telling.tell(home, night), error


def _work(shift: Shift, opened: NightOpened) -> None:
    shift.gate.tell(Confined(name=shift.sandbox.name, why=shift.sandbox.why))
    _reap(shift)
    limits = Limits.so_far(shift)  # Only now, since the tries that were reaped count too.
    if opened.late:
        limits.no_children = "late"
        if not network.wait(shift.settings, shift.signal):
            shift.say("no host of the config answers; going on without the network")
    bases = _sync(shift, opened.paused)
    scans = _scan(shift, bases)
    if not shift.signal():
        _file(shift, bases, scans)
        _drain(shift, bases, limits)
    housekeeping.clear_old_logs(shift)
    housekeeping.commit_home(shift)


def _reap(shift: Shift) -> None:
    leftovers.clear(shift)
    housekeeping.clear_mirrors(shift)
    with shift.gate.batch() as batch:
        leases.reap(batch)
        dispatch.lapse(batch)
        closing.sweep(batch)


def _sync(shift: Shift, paused: list[str]) -> dict[str, Base]:
    if not shift.settings.projects:
        shift.gate.tell(Outage(reason="no project is enrolled: run `nightdesk init PATH`", recurs=True))
    bases = {}
    for project in shift.settings.projects:
        with _guard(shift, project.name):
            if not shift.signal() and project.name not in paused:
                bases[project.name] = Base.sync(shift.home, shift.settings, project)
    return bases


def _scan(shift: Shift, bases: dict[str, Base]) -> list[Scan]:
    if bases:
        shift.say(f"scanning {', '.join(bases)}" if len(bases) < 6 else f"scanning {len(bases)} projects")
    scanning = scan_all([base.target() for base in bases.values()], None, shift.home.cache)
    scans = list(takewhile(lambda _: not shift.signal(), scanning))
    scanning.close()
    return scans


def _file(shift: Shift, bases: dict[str, Base], scans: list[Scan]) -> None:
    """Reviews are reconciled first, so that what they left open is filed anew."""
    last, reviews = intake.last_scans(shift), defaultdict(list)
    with shift.gate.batch() as batch:
        for entry in batch.busy():
            reviews[entry.project].append(entry)
    for name, base in bases.items():
        with _guard(shift, name):
            reconcile.reconcile(shift, base, reviews[name])
    with shift.gate.batch(verb="file") as batch:
        intake.take_in_all(shift, batch, zip(bases.values(), scans, strict=True), last)
    _apply_rules(shift)


def _drain(shift: Shift, bases: dict[str, Base], limits: Limits) -> None:
    if refusal := shift.sandbox.refusal():
        shift.gate.tell(Outage(reason=refusal, recurs=True))
    else:
        loop.Drain(shift, bases, limits).run()
    for base in bases.values():
        reconcile.conclude(shift, base)
    _apply_rules(shift)


def _apply_rules(shift: Shift) -> None:
    with shift.gate.batch(verb="decide") as batch:
        rules.apply(batch)


def _close(gate: Gate, shift: Shift | None, opened: NightOpened, seconds: float, failure: str | None) -> None:
    untold.mark(gate.home, opened.night)
    with gate.batch() as batch:
        queue = _standing(batch, shift, opened.paused)
        queue.outdated = running.complaints(gate.home)
        batch.emit(NightClosed(night=opened.night, standing=queue, seconds=round(seconds, 2), failure=failure))


def _standing(batch: Batch, shift: Shift | None, paused: list[str]) -> Standing:
    if not shift:
        return standing.take(batch, lambda _: standing.TONIGHT, None)
    settings = shift.settings
    projects = {project.name for project in settings.projects}

    def prospect(entry: Entry) -> standing.Prospect:
        return standing.TONIGHT if entry.project in paused else takers.prospect(settings, entry, batch.now)

    return standing.take(batch, prospect, projects)


def _failure(home: Home, error: Exception | None, caught: list[str]) -> str | None:
    if isinstance(error, BadInput):
        return str(error).replace(f"{home.root}/", "")
    if error:
        return explain(error, home)
    return f"stopped by {caught[0]}" if caught else None


@contextmanager
def _guard(shift: Shift, project: str) -> Iterator[None]:
    """One project's failure does not stop the others."""
    try:
        yield
    except Stopped:
        pass
    except Exception as error:
        shift.take_out(project, error)


@contextmanager
def lock(
    home: Home, refusal: str = "another night is already running in this home", name: str = "night"
) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(files.locked(home.root / f".{name}.lock", wait=False))
        except BlockingIOError:
            raise Refused(refusal) from None
        yield


@contextmanager
def signals() -> Iterator[list[str]]:
    """A signal only leaves its name here. The work in hand sees it and ends, and the note is still written."""
    caught: list[str] = []
    numbers = [n for n in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN]

    def catch(number: int, _: object) -> None:
        caught.append(signal.Signals(number).name)
        HALT.set()

    before = {number: signal.signal(number, catch) for number in numbers}
    try:
        yield caught
    finally:
        HALT.clear()
        for number, handler in before.items():
            signal.signal(number, handler)
