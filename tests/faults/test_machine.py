"""The gate beside a simple model, under any order of verbs, callers, hand edits and clock moves.

It is seeded. THOROUGH=1 runs it forty times as long.
"""

import re
import shutil
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from fleet import clock
from fleet.home import Home
from gate.model.entry import Review
from gate.model.events import Try
from gate.model.roles import DESK, OWNER, Actor, Refused
from gate.model.workers import WorkerProfile
from gate.policy import plan
from gate.storage.batch import Gate
from gate.verbs import adding, deciding, dispatch, editing, leases, reconciling, tries, writing
from tests.faults.disk import picture
from tests.faults.model import CLOSED, MAY, Model
from tests.faults.sweep import THOROUGH, agreeing_events

pytestmark = pytest.mark.slow

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)
IDS = st.sampled_from("abcde")
NAMES = st.sampled_from(["ann", "bob"])
NEW = st.sampled_from("efgha")
DRAFTS = st.lists(st.tuples(NEW, st.none() | IDS, st.booleans()), min_size=1, max_size=2)
ANSWERS = st.sampled_from(["retry", "mine", "snooze", "drop", "done"])
# Mostly the caller that the verb is meant for, with the token that it needs. Else anyone, with any token ever given.
CALLERS = st.sampled_from([None] * 3 + [st.tuples(st.sampled_from(list(MAY)), NAMES, st.integers(0, 5))]).flatmap(
    lambda anyone: st.none() if anyone is None else anyone
)


class Machine(RuleBasedStateMachine):
    def __init__(self, root, patch, tally):
        super().__init__()
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        self.gate, self.root, self.model, self.tally = Gate(Home(root)), root, Model(), tally
        self.tokens, self.versions, self.trace = [None], {}, []
        patch.setattr(clock, "now", lambda: NOON + timedelta(minutes=self.model.now))

    def actor(self, caller, role, id=None):
        if caller:
            role, name, number = caller
            return Actor(role, "" if role in ("owner", "desk") else name, self.tokens[-1 - number % len(self.tokens)])
        lease = id in self.model.items and self.model.items[id].lease
        name = lease.name if lease and lease.token else "ann"
        return Actor(role, "" if role in ("owner", "desk") else name, lease.token if lease else None)

    def held(self, id):
        """Rather an entry that a worker holds, where there is one."""
        if not any(item.lease and item.lease.token for item in self.model.items.values()):
            self.unstick()
            self.claim(None, "ann", 60, None)
        ids = [other for other, item in self.model.items.items() if item.lease and item.lease.token]
        return ids[ord(id) % len(ids)] if ids else id

    def unstick(self):
        """Left to chance, the queue soon has nothing to claim."""
        for id, item in self.model.items.items():
            if not self.model.ready():
                self.as_owner(id, "reopen", 0, None) if item.state in CLOSED else self.decide(
                    {id: "retry"}, None, False
                )

    def both(self, actor, verb, args, write):
        """`write` is the gate's side, and what it returns goes to the model too."""
        before, result = picture(self.root / "queue"), None
        try:
            with self.gate.batch(actor, verb) as batch:
                result = write(batch)
            allowed = True
        except Refused:
            allowed = False
            assert picture(self.root / "queue") == before
        args = [*args, result and result.token] if verb == "claim" else args
        assert self.model.attempt(verb, actor, *args) == allowed, (actor, verb, args)
        self.tally.add((verb, allowed))
        return result

    @initialize()
    def start(self):
        (self.root / "queue").mkdir()
        self.add([("a", None, True), ("b", "a", False), ("c", None, True), ("d", None, False)], None)

    @rule(drafts=DRAFTS, caller=CALLERS)
    def add(self, drafts, caller):
        made = [
            adding.Draft(id=id, project="p", title=id, verify="make", after=[*(after or "")], locks=["x"] * locked)
            for id, after, locked in drafts
        ]
        self.both(self.actor(caller, "owner"), "add", [drafts], lambda batch: adding.add(batch, made, ["p"]))

    @rule(id=st.none() | IDS, name=NAMES, length=st.sampled_from([60, None]), caller=CALLERS)
    def claim(self, id, name, length, caller):
        actor = self.actor(caller, "worker") if caller else Actor("worker", name)
        lease = leases.LeaseTerms(actor.name or name, length and f"{length}m")

        def write(batch):
            return leases.claim(batch, id, lease) if id else leases.claim_next(batch, lease)

        if claim := self.both(actor, "claim", [id, lease.holder, length], write):
            self.tokens.append(claim.token)

    @rule(id=IDS, verbs=st.permutations(["renew", "release", "note", "escalate"]), caller=CALLERS)
    def as_holder(self, id, verbs, caller):
        id = self.held(id)
        actor = self.actor(caller, "worker", id)
        for verb in verbs[:3]:  # A token is thus also used after its lease has ended.
            self.write_as(actor, id, verb)

    def write_as(self, actor, id, verb):
        function, *text = (getattr(leases, verb),) if hasattr(leases, verb) else (getattr(writing, verb), "words")
        self.both(actor, verb, [id], lambda batch: function(batch, id, *text))

    @rule(id=IDS, outcome=st.sampled_from(["fruitless", "verified", "outage"]), caller=CALLERS)
    def record(self, id, outcome, caller):
        id, review = self.held(id), Review(branch="b", commit="1", tip="1", base="0")

        def write(batch):
            tries.record(batch, id, tries.TryResult(Try(night=batch.night, worker="w", outcome=outcome), review))

        self.both(self.actor(caller, "desk", id), "record", [id, outcome], write)

    @rule(name=NAMES, outcome=st.sampled_from(["fruitless", None]), nights=st.sampled_from([3, 1]))
    def bad_nights(self, name, outcome, nights):
        self.unstick()
        for _ in range(nights):
            self.claim(id := self.model.next_for(name), name, 60, None)
            if id and outcome:
                self.record(id, outcome, None)
            self.move_clock(24 * 60)
            self.reap(None)

    @rule(answers=st.dictionaries(IDS, ANSWERS, min_size=1, max_size=2), caller=CALLERS, undo=st.booleans())
    def decide(self, answers, caller, undo):
        actor, decisions = self.actor(caller, "owner"), [deciding.Decision(*pair) for pair in answers.items()]
        before = {id: vars(item).copy() for id, item in self.model.items.items()}
        done = self.both(actor, "decide", [list(answers.items())], lambda batch: deciding.decide(batch, decisions))
        if done and undo and actor.role == "owner":
            with self.gate.batch(OWNER) as batch:
                deciding.undo(batch)
            self.model.undo(answers, before)

    @rule(id=IDS, verb=st.sampled_from(["edit", "rank", "reopen", "assign"]), number=st.integers(0, 1), caller=CALLERS)
    def as_owner(self, id, verb, number, caller):
        name = ("ann", "bob")[number]
        args, write = {
            "edit": ([name], lambda batch: editing.edit(batch, id, editing.Revision({"title": name}), [])),
            "rank": ([number], lambda batch: editing.rank(batch, id, editing.Revision({"priority": number}), [])),
            "reopen": ([], lambda batch: editing.reopen(batch, id)),
            "assign": ([name], lambda batch: dispatch.assign(batch, id, WorkerProfile(name))),
        }[verb]
        self.both(self.actor(caller, "owner"), verb, [id, *args], write)

    @rule(caller=CALLERS)
    def reap(self, caller):
        self.both(
            self.actor(caller, "desk"),
            "reap",
            [],
            lambda batch: leases.reap(batch) or reconciling.drop_deleted_entries(batch),
        )

    @rule(minutes=st.sampled_from([5, 60, 24 * 60, 8 * 24 * 60, -90, -2 * 24 * 60]))
    def move_clock(self, minutes):
        self.model.now += minutes

    @rule(
        id=IDS,
        key=st.sampled_from(["title", "state", "version"]),
        state=st.sampled_from(["pending", "in_progress", *CLOSED]),
    )
    def edit_by_hand(self, id, key, state):
        if (path := self.root / "queue" / f"{id}.md").exists():
            path.write_text(re.sub(rf"(?m)^{key}: .*", f"{key}: {0 if key == 'version' else state}", path.read_text()))
            if key == "state":
                self.model.move_by_hand(id, state)
            elif key == "title":
                self.model.items[id].title = state
            self.agrees_with_the_model()

    @rule(part=st.none() | st.integers(0, 20))
    def delete_cache(self, part):
        files = sorted(path for path in self.root.glob("cache/**/*") if path.is_file())
        for path in files if part is None or not files else [files[part % len(files)]]:
            path.unlink()

    @rule(id=IDS)
    def write_at_an_old_version(self, id):
        if id in self.versions:
            with pytest.raises(Refused, match="has changed since"), self.gate.batch(OWNER) as batch:
                writing.note(batch, id, "late", self.versions[id] - 1)

    @invariant()
    def agrees_with_the_model(self):
        with self.gate.batch(DESK) as batch:
            listed = batch.listing().entries
            ready = [entry.id for entry in plan.ready(listed.values(), batch)]
            entry_files = {id: batch.get(id) for id in self.model.items}
            busy = sorted(entry.id for entry in batch.busy(held=True))
        wanted = {id: (i.title, i.state, i.needs, i.holder) for id, i in self.model.items.items()}
        assert {
            id: (p.entry.title, p.entry.state, p.entry.reason, p.entry.holder) for id, p in entry_files.items()
        } == wanted
        assert {id: (e.title, e.state, e.reason, e.holder) for id, e in listed.items()} == {
            id: row for id, row in wanted.items() if row[1] not in CLOSED
        }
        assert {id: len(entry_file.body.notes) for id, entry_file in entry_files.items()} == {
            id: item.notes for id, item in self.model.items.items()
        }
        assert (ready, busy) == (self.model.ready(), sorted(id for id, row in wanted.items() if row[3]))
        for entry_file in entry_files.values():
            assert sum(Actor("desk", "", token).holds(entry_file.entry) for token in self.tokens) <= 1
        self.tally.update(row[2] for row in wanted.values())
        assert self.replayed() == wanted
        assert self.versions == {id: entry_file.entry.version for id, entry_file in entry_files.items()}

    def replayed(self):
        """Each entry by the trace alone, which only grows, and in which a version only rises."""
        events, stamps, self.versions = agreeing_events(picture(self.root, skip=["cache"])), {}, {}
        assert events[: len(self.trace)] == self.trace
        self.trace = events
        for event in events:
            if stamp := event["type"] == "entry" and event["entry"]:
                id = stamp["id"]
                assert stamp["version"] == self.versions.get(id, 0) + 1
                assert event["verb"] != "claim" or stamps[id][3] is None
                stamps[id] = (stamp["title"], stamp["state"], stamp.get("reason"), stamp.get("holder"))
                self.versions[id] = stamp["version"]
        return stamps


def test_the_gate_does_what_the_model_does(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    tally = set()
    length = settings(
        max_examples=600 if THOROUGH else 15,
        stateful_step_count=40,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, Phase.shrink] if THOROUGH else [Phase.generate],
    )
    run_state_machine_as_test(seed(7)(lambda: Machine(tmp_path / "home", monkeypatch, tally)), settings=length)
    verbs = "add claim renew release note escalate record decide edit rank reopen assign reap".split()
    wanted = {*product(verbs, (True, False)), "escalated", "dependency", "fruitless", "interrupted"}
    assert len(wanted - tally) <= (0 if THOROUGH else 6), "the run has become too shallow to show much"
