"""One try of one entry, made because the owner asks for it and not because its turn has come."""

from contextlib import suppress

from drain.child import agents
from drain.child.leftovers import clear_leftovers
from drain.contract.commands import needs_approval
from drain.filing.hook_repairs import is_hook_entry
from drain.reviews import reconcile
from drain.schedule.eligibility import Eligibility
from drain.schedule.limits import Limits, PlannedTry
from drain.tries.by_child import try_again, try_by_child
from drain.tries.by_command import try_by_command
from drain.tries.by_hook import try_by_hook
from drain.tries.by_repair import try_by_repair
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.profiles import profiles_of
from fleet.config.settings import Settings
from fleet.errors import BadInput, DeskError, suggest
from gate.model.body import CHECKER, REPAIR
from gate.model.entry import Entry
from gate.model.events import Try
from gate.model.roles import Refused
from gate.storage import history
from gate.storage.batch import Batch
from gate.verbs import approving, dispatch, leases
from gate.verbs.leases import ClaimedEntry, LeaseTerms


def try_now(context: RunContext, id: str, worker: str | None = None, *, again: bool = False) -> Try | None:
    """Make and record one try. Returns None if the contract was green and proved nothing, so the owner is asked.

    A `run` that changed nothing also gives None, and is closed.
    It is made by `worker`, or else by the entry's first taker. With `again` the desk judges the kept work instead.
    """
    clear_leftovers(context)
    with context.gate.batch() as batch:
        dispatch.expire_leases_and_assignments(batch)
    with context.gate.batch() as batch:
        entry = batch.get(id).entry
        _choose_terms(context, batch, entry, worker, again=again)  # It refuses before anything is fetched.
        must_ask = needs_approval(context, entry)
        if must_ask:
            approving.require_for_verify(batch, id)
    if must_ask:
        refusal = Refused(f"a worker wrote the command of {id}, and no sandbox would hold it, so approve it first")
        raise refusal.with_hint("`nightdesk decide` asks you")
    base = Base.sync(context.home, context.settings, context.settings.project(entry.project))
    with context.gate.batch() as batch:
        terms = _choose_terms(context, batch, batch.get(id, entry.version).entry, worker, again=again)
        claim = leases.claim_on_request(batch, id, terms)
    attempt = _try(context, base, claim, again=again)
    with suppress(DeskError):  # The try is recorded, and the next night sees to the rest.
        reconcile.close_auto_merged(context, base)
    return attempt


def has_taker_now(settings: Settings, batch: Batch, entry: Entry) -> bool:
    """Whether the queue and the config would let `try_now` make a try. The budget and the sandbox may still refuse."""
    return not leases.why_not_on_request(batch, entry) and bool(_takers(settings, batch, entry))


def _try(context: RunContext, base: Base, claim: ClaimedEntry, *, again: bool) -> Try | None:
    entry = claim.entry_file.entry
    if again:
        context.say(f"{entry.project}: judging the kept work of {entry.id} again")
        return try_again(context, base, claim)
    if is_hook_entry(entry):
        return try_by_hook(context, base, claim)
    if entry.holder == REPAIR:
        context.say(f"{entry.project}: repairing")
        return try_by_repair(context, base, [claim])[0]
    context.say(f"{entry.project}: {entry.holder} tries {entry.id}, {entry.title}")
    if entry.contract == "run":
        return try_by_command(context, base, claim)
    return try_by_child(context, base, claim)


def _choose_terms(context: RunContext, batch: Batch, entry: Entry, worker: str | None, *, again: bool) -> LeaseTerms:
    """Return who makes the try, and what it may spend. Raises if the entry cannot be tried now."""
    settings = context.settings
    not_ready = leases.why_not_on_request(batch, entry)
    if not_ready:
        raise Refused(f"{entry.id} {not_ready}", news=False)
    if again and not entry.kept_work:
        raise Refused(f"{entry.id} has no kept work to judge again", news=False)
    if again:
        taker = CHECKER
    else:
        taker = _named_taker(settings, entry, worker) if worker else _first_taker(settings, batch, entry)
    refusal = context.sandbox.refusal()
    if refusal and taker != REPAIR:
        raise DeskError(refusal)
    is_priced = taker in settings.workers and not entry.check_only and agents.is_priced(settings.workers[taker])
    return LeaseTerms(taker, process=context.process, allowance_usd=_dollars_left(context, batch) if is_priced else 0)


def _named_taker(settings: Settings, entry: Entry, name: str) -> str:
    if name not in settings.workers:
        raise BadInput(f"the config has no worker {name!r}; {suggest(name, list(settings.workers))}")
    if is_hook_entry(entry):
        raise Refused(f"{entry.id} is about a git hook, which only the desk repairs", news=False)
    not_suited = profiles_of(settings)[name].why_not_suited(entry)
    if not_suited:
        raise Refused(not_suited, news=False)
    if not (entry.check_only or _can_start(settings, name)):
        raise BadInput(f"{name} has nothing to run: give it a 'command' or an 'agent'")
    return name


def _takers(settings: Settings, batch: Batch, entry: Entry) -> list[str]:
    """Return the takers that a night would start, or else those that have something to run."""
    eligibility = Eligibility(settings)
    by_day = [name for name in eligibility.takers(entry, batch.now) if _can_start(settings, name)]
    return eligibility.night_takers(entry, batch.now) or by_day


def _first_taker(settings: Settings, batch: Batch, entry: Entry) -> str:
    takers = _takers(settings, batch, entry)
    if not takers:
        refusal = Refused(f"no worker of the config would take {entry.id} now", news=False)
        raise refusal.with_hint("You can name one with --worker")
    return takers[0]


def _can_start(settings: Settings, name: str) -> bool:
    worker = settings.workers.get(name)
    return bool(worker and (worker.command or worker.agent))


def _dollars_left(context: RunContext, batch: Batch) -> float:
    """Return what is left of the night's budget, less what tries under way may spend. Refuses if that is nothing."""
    limits = Limits(context.settings.night)
    limits.count_events(context.night, history.newest_first(context.home, since=context.night))
    running = [
        PlannedTry(entry.project, child=True, makes_review=True, allowance_usd=entry.lease.allowance_usd)
        for entry in batch.busy(held=True)
        if entry.lease
    ]
    if limits.is_out_of_budget(running):
        raise Refused(f"night.budget_usd is spent for {context.night}", news=False)
    return limits.dollars_left(running)
