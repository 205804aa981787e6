"""`night --dry-run`: the night's own scanning and filing, in a batch that is thrown away."""

from msgspec import Struct

from drain import intake, takers
from drain.base import Base
from drain.shift import Shift
from fleet import clock, config
from fleet.errors import DeskError
from fleet.home import Home
from gate import plan
from gate.events import Skipped, Written
from lenses.scan import scan_all
from nightdesk.timer import pauses


class Step(Struct):
    """`action` is file, refresh, gone, try, wait or skip."""

    action: str
    project: str
    what: str
    worker: str | None = None


class Rehearsal(Struct):
    night: str
    steps: list[Step]


def rehearse(home: Home) -> Rehearsal:
    shift, steps, bases = Shift(home, config.load(home)), [], {}
    paused = pauses.read(home).projects(shift.settings, clock.now())
    for project in shift.settings.projects:
        if project.name in paused:
            steps.append(Step("skip", project.name, "it is paused"))
            continue
        try:
            bases[project.name] = Base.sync(home, shift.settings, project)
        except DeskError as error:
            steps.append(Step("skip", project.name, str(error)))
    scans = list(scan_all([base.target() for base in bases.values()], None, home.cache))
    with shift.gate.batch() as batch:
        intake.take_in_all(shift, batch, zip(bases.values(), scans, strict=True), {})
        for event in batch.discard():
            if isinstance(event, Written):
                steps.append(Step(event.verb, event.entry.project, event.entry.title))
            elif isinstance(event, Skipped):
                steps.append(Step("skip", event.project, f"{event.cls}: {event.reason}"))
        for entry in plan.ready(batch.listing().entries.values(), batch):
            if entry.project in bases and not takers.had_its_try(batch, entry, shift.night):
                worker = next(iter(takers.at_night(shift.settings, entry)), None)
                steps.append(Step("try" if worker else "wait", entry.project, entry.title, worker))
    return Rehearsal(shift.night, steps)


def describe(rehearsal: Rehearsal) -> str:
    phrases = {"gone": "would close", "wait": "has no worker for", "skip": "would skip:"}
    lines = [
        f"{step.project}: {phrases.get(step.action, f'would {step.action}')} {step.what}"
        + (f", by {step.worker}" if step.worker else "")
        for step in rehearsal.steps
    ]
    return "\n".join(line.replace("\n", " ") for line in lines) or "The night would file and try nothing."
