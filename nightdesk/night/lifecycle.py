"""Opening and closing a run of the night: its lock, its first and last events, and what failed in between."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from drain.schedule.eligibility import Eligibility
from drain.workspace.context import RunContext
from fleet import clock
from fleet.bugs import explain
from fleet.errors import BadInput
from fleet.home import Home
from gate import rules
from gate.model.entry import Entry
from gate.model.events import NightClosed, NightOpened, Standing
from gate.policy import standing
from gate.storage import liveness
from gate.storage.batch import Batch, Gate
from nightdesk.delivery import compose, unsent_note
from nightdesk.delivery.compose import ComposedNote
from nightdesk.night import machine, opening, red_bases
from nightdesk.runtime import config, orders, services
from nightdesk.runtime.lock import run_lock
from nightdesk.timer.plan import timeout_s


class NightRun:
    """One run of a night. It has no `context` if the config cannot be read, and is closed with a note all the same."""

    def __init__(self, home: Home, signals: list[str]) -> None:
        self.opening = NightOpened(night=clock.night_of(clock.now()))
        self.context: RunContext | None = None
        self.error: Exception | None = None  # what cut the run short
        self.already_ran: str | None = None  # the night that a late timer was due for, if it has run to its end
        self._home = home
        self._gate = Gate(home)
        self._signals = signals
        self._started = time.monotonic()

    @property
    def has_work(self) -> bool:
        """Whether to scan and drain: the config is sound, and this is neither a holiday nor a finished night."""
        return self.context is not None and not (self.error or self.opening.holiday or self.already_ran)

    def open(self, say: Callable[[str], None], process: str, *, scheduled: bool) -> None:
        """Read the config, and record that the run has begun, unless its night has run already."""
        night = self.opening.night
        try:
            self.context = RunContext(self._home, config.load(self._home), say)
            self.context.orders = orders.watch(self._home, self.context.settings)
            self.context.night = night
            self.context.process = process
            self.context.signals = self._signals
            self.opening = opening.opening_event(self._home, self.context.settings, night, scheduled=scheduled)
        except Exception as error:
            self.error = error
        if self.context and self.opening.late:
            self.already_ran = opening.find_finished_night(self._home, self.context.settings)
        if self.already_ran:
            say(f"the night of {self.already_ran} has already run")
            return
        self._gate.record_events(self.opening)
        unsent_note.record_if_unsent(self._gate, night)

    @contextmanager
    def failure_kept(self) -> Iterator[RunContext]:
        """Give the run's context, and keep any error for the note instead of raising it."""
        assert self.context
        try:
            yield self.context
        except Exception as error:
            self.error = error

    def close_and_write_report(self) -> ComposedNote:
        """Record the run's end with the queue's standing, save the report, and return the note."""
        if self.already_ran:
            return compose.save_report_and_compose_note(self._home, self.already_ran)
        night = self.opening.night
        seconds = round(time.monotonic() - self._started, 2)
        failure = self._failure()
        unsent_note.mark(self._home, night)
        broken = red_bases.find(self._home, self.context.settings if self.context else None)
        with self._gate.batch() as batch:
            queue = self._standing(batch)
            queue.outdated = services.restart_reasons(self._home)
            queue.red_bases = broken
            batch.emit(NightClosed(night=night, standing=queue, seconds=seconds, failure=failure))
        return compose.save_report_and_compose_note(self._home, night)

    def _failure(self) -> str | None:
        """Return what cut the run short, as the note says it."""
        if isinstance(self.error, BadInput):
            return str(self.error).replace(f"{self._home.root}/", "")
        if self.error:
            return explain(self.error, self._home)
        return f"stopped by {self._signals[0]}" if self._signals else None

    def _standing(self, batch: Batch) -> Standing:
        """Return the queue's standing. With no config, or in a paused project, no entry is called untakeable."""
        if not self.context:
            return standing.build_standing(batch, lambda _: standing.TONIGHT, None, rules.faults(batch))
        settings = self.context.settings
        eligibility = Eligibility(settings)

        def prospect(entry: Entry) -> standing.WhenTaken:
            if entry.project in self.opening.paused:
                return standing.TONIGHT
            return eligibility.prospect(entry, batch.now)

        projects = {project.name for project in settings.projects}
        return standing.build_standing(batch, prospect, projects, rules.faults(batch))


@contextmanager
def open_night(home: Home, say: Callable[[str], None], signals: list[str], *, scheduled: bool) -> Iterator[NightRun]:
    """Take the night's lock and open a run. It keeps the machine awake, and a timer's run is ended if it hangs."""
    with run_lock(home), liveness.register(home) as process, ExitStack() as stack:
        night = NightRun(home, signals)
        night.open(say, process, scheduled=scheduled)
        if night.context and night.has_work:
            stack.enter_context(machine.awake())
            if scheduled:
                stack.enter_context(machine.killed_after(timeout_s(night.context.settings)))
        yield night
