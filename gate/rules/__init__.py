"""Standing rules: offered from the owner's own answers, and acting only once accepted."""

from msgspec import Struct, field

from gate.model.events import Answer, Event, RuleChanged
from gate.model.roles import Refused
from gate.rules import decisions, learning, overruling, settling
from gate.rules.rule import Rule
from gate.rules.rule_files import RuleFiles
from gate.storage.batch import Batch


class Offer(Struct):
    """`sentence` says what the rule would do, and `cases` names the past ones that it would have settled."""

    id: str
    cls: str = field(name="class")
    decision: Answer
    sentence: str
    cases: list[str]
    reason: str = ""
    project: str | None = None


class Kept(Struct):
    """A rule that has a file."""

    id: str
    cls: str = field(name="class")
    decision: Answer
    sentence: str
    reason: str
    project: str | None
    file: str


class Overview(Struct):
    """`rules --json` prints this, so it is public."""

    offered: list[Offer]
    active: list[Kept]
    suspended: list[Kept]
    faults: list[str]


def offers(batch: Batch) -> list[Offer]:
    """Writes nothing."""
    return _offers(batch, RuleFiles(batch))


def overview(batch: Batch) -> Overview:
    shelf = RuleFiles(batch)
    _suspend_overruled(batch, shelf)

    def kept(rules: dict[str, Rule]) -> list[Kept]:
        return [
            Kept(id, rule.cls, rule.decision, rule.sentence, rule.reason, rule.project, str(shelf.paths[id]))
            for id, rule in rules.items()
        ]

    return Overview(_offers(batch, shelf), kept(shelf.active), kept(shelf.suspended), shelf.faults)


def faults(batch: Batch) -> list[str]:
    return RuleFiles(batch).faults


def accept(batch: Batch, id: str) -> None:
    """An offered rule, or a suspended one. Accepting an active one forgives any answer against it."""
    batch.actor.require("accept a rule")
    shelf = RuleFiles(batch)
    if id in shelf.suspended:
        shelf.resume(id)
    elif id not in shelf.active:
        shelf.add(id, _offered(batch, shelf, id))
    batch.emit(RuleChanged(rule=id, change="accepted", what=shelf.active[id].sentence))


def decline(batch: Batch, id: str) -> None:
    """It is not offered again until the owner has given the answer three more times."""
    batch.actor.require("decline a rule")
    rule = _offered(batch, RuleFiles(batch), id)
    batch.emit(RuleChanged(rule=id, change="declined", what=rule.sentence))


def revoke(batch: Batch, id: str) -> None:
    """Revoking a rule that is only offered declines it."""
    batch.actor.require("revoke a rule")
    shelf = RuleFiles(batch)
    if id not in shelf.paths:
        decline(batch, id)
        return
    rule = (shelf.active | shelf.suspended).get(id)
    shelf.revoke(id)
    batch.emit(RuleChanged(rule=id, change="revoked", what=rule.sentence if rule else ""))


def apply(batch: Batch) -> None:
    """Settle what waits, each in its rule's name."""
    batch.actor.require("judge")
    shelf = RuleFiles(batch)
    if shelf.active:
        batch.listing()  # adopts hand edits, one of which may overrule a rule
        events = _suspend_overruled(batch, shelf)
        settling.settle(batch, shelf.active, events)


def _suspend_overruled(batch: Batch, shelf: RuleFiles) -> list[Event]:
    """Returns the history that it read."""
    events = decisions.read(batch) if shelf.active else []
    for id, how in overruling.overruled(events, shelf.active).items():
        shelf.suspend(id)
        batch.emit(RuleChanged(rule=id, change="suspended", what=how))
    return events


def _lessons(batch: Batch, shelf: RuleFiles) -> dict[str, learning.Lesson]:
    def steps_of(id: str) -> str | None:
        return entry_file.entry.approved if (entry_file := batch.readable(id)) else None

    found = learning.lessons(decisions.read(batch), shelf.active | shelf.suspended, steps_of)
    return {id: lesson for id, lesson in found.items() if id not in shelf.paths}


def _offers(batch: Batch, shelf: RuleFiles) -> list[Offer]:
    found = []
    for id, (rule, cases) in _lessons(batch, shelf).items():
        named = [f"{case.project}: {case.title}" for case in cases]
        found.append(Offer(id, rule.cls, rule.decision, rule.sentence, named, rule.reason, rule.project))
    return found


def _offered(batch: Batch, shelf: RuleFiles, id: str) -> Rule:
    if lesson := _lessons(batch, shelf).get(id):
        return lesson.rule
    raise Refused(f"no rule {id!r} is offered: `nightdesk rules` lists the rules, and the files that cannot be read")
