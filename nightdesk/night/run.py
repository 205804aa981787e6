"""The order of a night: reap, scan, watch, file, drain, tell."""

from collections.abc import Callable

from fleet.home import Home
from gate.model.roles import Refused
from nightdesk.delivery import unsent_note
from nightdesk.delivery.compose import ComposedNote
from nightdesk.delivery.night_delivery import NightDelivery, NightResult
from nightdesk.night import steps
from nightdesk.night.lifecycle import open_night
from nightdesk.runtime.signals import caught_signals


def run_night(
    home: Home, *, scheduled: bool, say: Callable[[str], None], show: Callable[[ComposedNote], None]
) -> NightResult:
    """Run a night, deliver its note, and `show` it. However the night ends, the owner hears of it.

    `scheduled` means that the timer started it. `say` gets lines of progress. Raises Refused if a night is running.
    """
    with caught_signals() as signals:
        delivery = NightDelivery(home, say, scheduled=scheduled)
        delivery.ping_start()
        try:
            with open_night(home, say, signals, scheduled=scheduled) as night:
                if night.has_work:
                    with night.failure_kept() as context:
                        steps.reap(context)
                        limits = steps.set_limits(context, late=night.opening.late, scheduled=scheduled)
                        scans = steps.scan(context, night.opening.paused)
                        watched = steps.watch(context, scans, limits)
                        if not signals:
                            steps.file(context, scans, watched)
                            steps.drain(context, scans, limits)
                        steps.tidy(context)
                note = night.close_and_write_report()
            result = delivery.send_note(note, night.error, is_new_run=not night.already_ran)
        except Refused:  # The other night will speak for itself.
            raise
        except Exception as crash:
            result = delivery.send_alarm(crash)
        show(result.note)
        unsent_note.unmark(home)
    return result
