"""What the gate should do, written from the manual and sharing no code with it. Time is in minutes."""

from copy import deepcopy
from dataclasses import dataclass, field

WEEK = 7 * 24 * 60
WINDOW = 10
CLOSED = ("done", "dropped")
MAY = {
    "owner": {"add", "release", "note", "escalate", "edit", "rank", "reopen", "decide", "assign"},
    "worker": {"add", "claim", "renew", "release", "note", "escalate"},
    "child": {"add", "note", "escalate"},
    "lens": set(),
    "rule": {"decide", "note"},
    "desk": {"claim", "release", "judge"},
}


class No(Exception):
    """The gate must refuse, and change nothing."""


def need(condition):
    if not condition:
        raise No


@dataclass
class ModelLease:
    name: str
    token: str | None
    since: int
    length: int | None = None
    window: float = -1e9


@dataclass
class Item:
    title: str
    by: str = "owner"
    after: str | None = None
    locked: bool = False
    priority: int = 100
    state: str = "pending"
    needs: str | None = None
    lease: ModelLease | None = None
    snoozed: float = -1e9
    assigned: tuple[str, int] | None = None
    bad_nights: dict = field(default_factory=dict)
    notes: int = 0

    @property
    def holder(self):
        return self.lease and self.lease.name


class Model:
    """`who` is a role, a name and a token."""

    def __init__(self):
        self.items = {}
        self.now = 0

    def attempt(self, verb, who, *args):
        """Whether it is allowed. All or nothing."""
        before = deepcopy(self.items)
        try:
            need({"reap": "judge", "record": "judge"}.get(verb, verb) in MAY[who.role])
            getattr(self, verb)(who, *args)
        except No:
            self.items = before
            return False
        return True

    def ready(self, name=None):
        ids = [id for id, item in self.items.items() if self._workable(item, name)]
        return sorted(ids, key=lambda id: (self.items[id].priority, id))

    def next_for(self, name):
        ready = self.ready(name)
        return next(iter([id for id in ready if (self.items[id].assigned or [None])[0] == name] + ready), None)

    def add(self, who, drafts):
        for id, after, locked in drafts:
            need(id not in self.items)
            self.items[id] = Item(id, f"{who.role} {who.name}", after, locked)
        for id, after, _ in drafts:
            need(after is None or self._item(after).state != "dropped")
            seen = {id}
            while after and self._item(after).state not in CLOSED:
                need(after not in seen)
                seen.add(after)
                after = self.items[after].after

    def claim(self, who, id, name, length, token):
        item = self._item(id or self.next_for(name))
        need(who.role == "desk" or all(other.holder != name for other in self.items.values()))
        need(self._workable(item, name))
        window = item.assigned[1] if item.assigned and self.now < item.assigned[1] else -1e9
        item.state, item.assigned, item.lease = "in_progress", None, ModelLease(name, token, self.now, length, window)

    def renew(self, who, id):
        self._held(who, id).lease.since = self.now

    def release(self, who, id):
        item = self._item(id) if who.role == "owner" else self._held(who, id)
        need(item.lease)
        item.state, item.lease = "pending", None

    def note(self, who, id):
        self._writable(who, id).notes += 1

    def escalate(self, who, id):
        item = self._writable(who, id)
        need(item.state not in CLOSED)
        item.needs = "escalated"
        if who.role == "worker":
            item.state, item.lease = "pending", None

    def edit(self, who, id, title):
        self._item(id).title = title

    def rank(self, who, id, priority):
        self._open(id).priority = priority

    def reopen(self, who, id):
        item = self._item(id)
        need(item.state in CLOSED)
        item.state, item.bad_nights = "pending", {}
        for other in self.items.values():
            if other.after == id and other.needs == "dependency":
                other.needs = None

    def assign(self, who, id, name):
        item = self._item(id)
        need(item.state == "pending" and not item.needs)
        item.assigned = (name, self.now + WINDOW)

    def decide(self, who, answers):
        for id, answer in sorted(answers, key=lambda pair: pair[1] == "drop"):
            item = self._open(id)
            item.snoozed = self.now + WEEK if answer == "snooze" else -1e9
            if answer in ("retry", "mine") and item.lease:
                overdue = not item.needs and self.now - item.lease.since > WEEK and not self._ran_out(item.lease)
                need(overdue or item.holder == who.role == "owner")
            if answer == "mine":
                need(item.state != "review")
                item.state, item.lease, item.needs = "in_progress", ModelLease("owner", None, self.now), None
            elif answer == "retry":
                item.state, item.lease, item.needs, item.bad_nights = "pending", None, None, {}
                item.after = None if item.after and self.items[item.after].state == "dropped" else item.after
            elif answer != "snooze":
                item.state, item.lease, item.needs = {"drop": "dropped", "done": "done"}[answer], None, None
        if any(answer == "drop" for _, answer in answers):
            self._ask_about_dependents()

    def record(self, who, id, outcome):
        item = self._held(who, id)
        if outcome == "verified":
            item.state, item.lease = "review", None
        else:
            self._give_back(item, outcome, self.now)

    def undo(self, answers, before):
        """Straight after the answers. `before` has each item's fields."""
        for id in answers:
            self.items[id] = Item(**before[id])
        for item in self.items.values():
            if answers.get(item.after) == "drop" and item.needs == "dependency":
                item.needs = None

    def reap(self, who):
        for item in self.items.values():
            if item.lease and self._ran_out(item.lease):
                self._give_back(item, "interrupted", item.lease.since)
        self._ask_about_dependents()

    def move_by_hand(self, id, state):
        item = self.items[id]
        item.state, item.lease = (
            state,
            (item.lease or ModelLease("owner", None, self.now)) if state == "in_progress" else None,
        )
        item.needs = None if state in CLOSED else item.needs

    def _item(self, id):
        need(id in self.items)
        return self.items[id]

    def _open(self, id):
        need(self._item(id).state not in CLOSED)
        return self.items[id]

    def _held(self, who, id):
        lease = self._item(id).lease
        need(lease and who.token and lease.token == who.token and who.name in ("", lease.name))
        return self.items[id]

    def _writable(self, who, id):
        item = self._item(id)
        its_own = who.role == "child" and item.by == f"child {who.name}" and not item.lease
        return item if who.role in ("owner", "rule") or its_own else self._held(who, id)

    def _ran_out(self, lease):
        return lease.length and self.now >= max(lease.since + lease.length, lease.window)

    def _workable(self, item, name):
        busy = (other for other in self.items.values() if other.state in ("in_progress", "review"))
        return (
            item.state == "pending"
            and not item.needs
            and self.now >= item.snoozed
            and not (item.assigned and item.assigned[0] != name and self.now < item.assigned[1])
            and (not item.after or self.items[item.after].state == "done")
            and not (item.locked and any(other.locked for other in busy))
        )

    def _give_back(self, item, outcome, when):
        """The clock starts at noon, and a night at 18:00."""
        item.state, item.lease = "pending", None
        nights = item.bad_nights.setdefault(outcome, set())
        nights.add((when + 18 * 60) // (24 * 60))
        if outcome != "outage" and len(nights) >= 3:
            item.needs = item.needs or outcome

    def _ask_about_dependents(self):
        for item in self.items.values():
            waits = item.after and self.items[item.after].state == "dropped"
            if waits and item.state not in CLOSED and not item.needs and item.holder != "owner":
                item.needs = "dependency"
