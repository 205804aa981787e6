"""`night --dry-run`: the night's own scanning and filing, in a batch that is thrown away."""

from msgspec import Struct

from drain.filing import intake
from drain.schedule import eligibility
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet import clock
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import Skipped, Written
from gate.policy import plan
from lenses.scan import scan_all
from nightdesk.runtime import config, pauses


class DryRunStep(Struct):
    """`action` is file, refresh, gone, try, wait or skip."""

    action: str
    project: str
    what: str
    worker: str | None = None


class DryRun(Struct):
    night: str
    steps: list[DryRunStep]


def rehearse(home: Home) -> DryRun:
    context, steps, bases = RunContext(home, config.load(home)), [], {}
    paused = pauses.read(home).projects(context.settings, clock.now())
    for project in context.settings.projects:
        if project.name in paused:
            steps.append(DryRunStep("skip", project.name, "it is paused"))
            continue
        try:
            bases[project.name] = Base.sync(home, context.settings, project)
        except DeskError as error:
            steps.append(DryRunStep("skip", project.name, str(error)))
    scans = list(scan_all([base.target() for base in bases.values()], None, home.cache))
    with context.gate.batch() as batch:
        intake.take_in_all(context, batch, zip(bases.values(), scans, strict=True), {})
        for event in batch.discard():
            if isinstance(event, Written):
                steps.append(DryRunStep(event.verb, event.entry.project, event.entry.title))
            elif isinstance(event, Skipped):
                steps.append(DryRunStep("skip", event.project, f"{event.cls}: {event.reason}"))
        for entry in plan.ready(batch.listing().entries.values(), batch):
            if entry.project in bases and not eligibility.had_its_try(batch, entry, context.night):
                worker = next(iter(eligibility.at_night(context.settings, entry)), None)
                steps.append(DryRunStep("try" if worker else "wait", entry.project, entry.title, worker))
    return DryRun(context.night, steps)


def describe(rehearsal: DryRun) -> str:
    phrases = {"gone": "would close", "wait": "has no worker for", "skip": "would skip:"}
    lines = [
        f"{step.project}: {phrases.get(step.action, f'would {step.action}')} {step.what}"
        + (f", by {step.worker}" if step.worker else "")
        for step in rehearsal.steps
    ]
    return "\n".join(line.replace("\n", " ") for line in lines) or "The night would file and try nothing."
