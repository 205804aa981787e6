"""The steps of a night that work on the queue. run.py gives their order, and then has the note delivered."""

import contextlib
from collections.abc import Callable, Container, Iterator, Mapping

from drain.child.leftovers import clear_leftovers
from drain.filing import intake
from drain.filing.intake import ScannedBase
from drain.reviews import by_rule, reconcile, removal, reverts, unpushed
from drain.schedule.eligibility import Eligibility
from drain.schedule.limits import Limits, limits_of_night
from drain.schedule.loop import Drain
from drain.watch.entries import file_states
from drain.watch.rounds import Round
from drain.workspace import cures
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import Stopped, Unavailable
from fleet.caches import store
from fleet.config.settings import Project
from fleet.errors import DeskError
from fleet.git import reachable
from gate import rules
from gate.model.events import Confined, Outage, Reminded, Scanned, Watched
from gate.storage.batch import Batch
from gate.verbs import dispatch, reconciling
from lenses.scan import scan_all
from nightdesk.night import housekeeping, network, old_work, opening

_MOST_PROJECTS_NAMED = 5

_OpenBatch = Callable[..., contextlib.AbstractContextManager[Batch]]  # called as `Gate.batch` is


def reap(context: RunContext) -> None:
    """Note which sandbox is in force, and clear away what killed runs left: children, locks and leases."""
    context.gate.record_events(Confined(name=context.sandbox.name, why=context.sandbox.why_inactive))
    clear_leftovers(context)
    housekeeping.clear_mirrors(context)
    with context.gate.batch() as batch:
        reap_queue(batch)


def reap_queue(batch: Batch) -> None:
    """End the leases and assignments that have run out, and record the entries whose files were deleted."""
    dispatch.expire_leases_and_assignments(batch)
    reconciling.drop_deleted_entries(batch)


def set_limits(context: RunContext, *, late: bool, scheduled: bool) -> Limits:
    """Return the night's limits. It comes after the reaping, since the tries that were reaped count too.

    A `late` run starts no child. A `scheduled` one waits for the network, if the machine has just woken.
    """
    limits = limits_of_night(context)
    if late:
        limits.children_barred_by = "late"
    has_just_woken = scheduled and opening.has_just_woken(context.settings)
    if has_just_woken and not network.wait(context.settings, context.signal):
        context.say("no host of the config answers; going on without the network")
    return limits


def scan(context: RunContext, paused: Container[str]) -> list[ScannedBase]:
    """Bring each project's base up to date, and run the lenses over it."""
    if not context.settings.projects:
        context.gate.record_events(Outage(reason="no project is enrolled: run `nightdesk init PATH`", recurs=True))
    bases = sync_bases(context, paused, on_failure=context.stop_using)
    if len(bases) > _MOST_PROJECTS_NAMED:
        context.say(f"scanning {len(bases)} projects")
    elif bases:
        context.say(f"scanning {', '.join(base.project.name for base in bases)}")
    return scan_bases(context, bases)


def sync_bases(context: RunContext, paused: Container[str], on_failure: Callable[[str, Exception], None]) -> list[Base]:
    """Return the base of each project that is not paused. `on_failure` is told of one that cannot be reached."""
    bases = []
    for project in context.settings.projects:
        if project.name not in paused and not context.signal():
            with _failure_of_one_project(project.name, on_failure):
                bases.append(_sync_base(context, project))
    return bases


def _sync_base(context: RunContext, project: Project) -> Base:
    try:
        return Base.sync(context.home, context.settings, project)
    except (Stopped, Unavailable):
        raise
    except DeskError as error:
        raise Unavailable(str(error), cure=cures.for_repository(project, error)) from error


def scan_bases(context: RunContext, bases: list[Base]) -> list[ScannedBase]:
    """Run the lenses over each base, until a signal comes."""
    scanned = []
    with contextlib.closing(scan_all([base.target() for base in bases], None, context.home.cache)) as scans:
        for base, result in zip(bases, scans, strict=True):
            if context.signal():
                break
            scanned.append(ScannedBase.of(base, result))
    return scanned


def bases_of(scans: list[ScannedBase]) -> list[Base]:
    return [scanned.base for scanned in scans]


def watch(context: RunContext, scans: list[ScannedBase], limits: Limits) -> dict[str, Watched]:
    """Run `check` on each base that is due, and return what is now known of every watched project."""
    watches = Round(context, bases_of(scans))
    has_work = bool(watches.due) and _may_have_work(context, scans)
    watches.run(barred_by=limits.children_barred_by, drain_has_work=has_work)
    return watches.states


def _may_have_work(context: RunContext, scans: list[ScannedBase]) -> bool:
    """Whether the drain may have something to do tonight: a chore, a finding to file, or an entry that it takes."""
    settings = context.settings
    if settings.chores or any(scanned.triage.filed for scanned in scans):
        return True
    eligibility = Eligibility(settings)
    with context.gate.batch() as batch:
        entries = batch.listing().entries.values()
        waiting = (entry for entry in entries if entry.state == "pending" and entry.kind == "task" and not entry.needs)
        return any(eligibility.night_takers(entry, batch.now) for entry in waiting)


def file(context: RunContext, scans: list[ScannedBase], watched: Mapping[str, Watched]) -> None:
    """Learn what became of the reviews, file the findings, and let the standing rules answer.

    The reviews come first, so that what a merge left unfixed is filed again tonight.
    """
    previous_scans = intake.previous_scans(context)
    reviews = reconcile.reviews_by_project(context.gate)
    merged = reverts.recently_merged(context)
    for base in bases_of(scans):
        with _failure_of_one_project(base.project.name, context.stop_using):
            reverts.reopen_reverted(context, base, merged, previous_scans.get(base.project.name))
            reconcile.reconcile(context, base, reviews[base.project.name])
            lag = base.find_lag()
            if lag:
                context.gate.record_events(Reminded(project=base.project.name, text=lag.describe()))
    file_and_apply_rules(context, scans, watched, previous_scans, context.gate.batch)


def file_and_apply_rules(
    context: RunContext,
    scans: list[ScannedBase],
    watched: Mapping[str, Watched],
    previous_scans: Mapping[str, Scanned],
    open_batch: _OpenBatch,
) -> None:
    """File what the lenses and then the watch found, and let the standing rules answer.

    A dry run's `open_batch` gives the one batch that it throws away.
    """
    with open_batch(verb="file") as batch:
        intake.file_scans(batch, scans, previous_scans)
        file_states(batch, bases_of(scans), watched)
    _apply_rules(context, open_batch)


def drain(context: RunContext, scans: list[ScannedBase], limits: Limits) -> None:
    """Work the queue as far as the limits allow, and let the standing rules answer what that has brought up."""
    bases = {base.project.name: base for base in bases_of(scans)}
    shortfall = context.sandbox.shortfall()
    if shortfall and context.settings.runs_programs:
        context.gate.record_events(Outage(reason=shortfall, recurs=True))
    Drain(context, bases, limits).run()
    for base in bases.values():
        reconcile.close_auto_merged(context, base)
    _apply_rules(context, context.gate.batch)
    for base in bases.values():
        with _failure_of_one_project(base.project.name, context.stop_using):
            _finish_reviews(context, base)


def _finish_reviews(context: RunContext, base: Base) -> None:
    """Merge what the rules cover, remove finished branches, and report merged work that is not pushed."""
    name = base.project.name
    if context.signal() or name in context.failed_projects or context.orders.why_left_alone(base.project):
        return
    base = by_rule.merge_local_reviews(context, base)
    removal.remove_branches(context, base)
    reminder = unpushed.reminder(base)
    if reminder:
        context.gate.record_events(Reminded(project=name, text=reminder))


def tidy(context: RunContext) -> None:
    """Remove old logs and work, unused packs and caches, and commit the queue if the home is a git repository."""
    housekeeping.clear_old_logs(context)
    old_work.clear(context)
    reachable.clear_unused(context.home.cache)
    store.tidy(context.home, context.settings.projects)
    housekeeping.commit_home(context)


def _apply_rules(context: RunContext, open_batch: _OpenBatch) -> None:
    """Let the standing rules answer, except in the projects that the owner wants left alone at this moment."""
    now = context.orders.now()
    if now.problem or None in now.paused:
        return
    left_alone = {project.name for project in context.settings.projects if now.why_left_alone(project)}
    with open_batch(verb="decide") as batch:
        rules.apply(batch, left_alone)


@contextlib.contextmanager
def _failure_of_one_project(project: str, on_failure: Callable[[str, Exception], None]) -> Iterator[None]:
    """Hand an error to `on_failure`, so that the other projects go on."""
    try:
        yield
    except Stopped:
        pass
    except Exception as error:
        on_failure(project, error)
