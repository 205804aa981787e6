"""Every verb of the gate, with a home in which it writes. An act is a command line, or a function of the desk."""

import json
import shutil
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from gate import rules
from gate.model.entry import ChoreOrigin, Entry, Feedback, Measure, Review, StoredFinding
from gate.model.events import Try
from gate.model.roles import DESK, OWNER, Actor, worker
from gate.verbs import (
    adding,
    approving,
    chores,
    deciding,
    dispatch,
    filing,
    leases,
    reconciling,
    requests,
    revising,
    tries,
    watching,
)
from gate.verbs.outbox import OutboxReplay
from tests.gate.helpers import change, file_of, gate_of, write
from tests.gate.rules.helpers import DROP, answer, stuck, write_rule

TOKEN = "ann." + "00" * 16  # Chance is fixed, so that two runs write the same bytes.
JUDGE = DESK._replace(token=TOKEN)


class Case(NamedTuple):
    """`given` follows the adding of `a`. `act` makes that many `commits`, and may go on to fail `afterwards`."""

    act: object
    given: Sequence = ()
    commits: int = 1
    afterwards: bool = False
    status: int = 0


def verb(function, *args, actor=DESK, **options):
    """For a verb that has no command of its own."""

    def act(desk):
        with gate_of(desk).batch(actor) as batch:
            function(batch, *args, **options)

    return act


def add(id, flags=""):
    return f"add --project site --title {id} --verify make --id {id} {flags}"


def later(desk):
    desk.date += timedelta(days=1)


def without(*folders):
    return lambda desk: [shutil.rmtree(desk.home / name) for name in folders if (desk.home / name).exists()]


def tried(outcome, review=None, kept_work=None):
    verdict = tries.TryResult(Try(night="2027-03-01", worker="ann", outcome=outcome), review, kept_work=kept_work)
    return verb(tries.record, "a", verdict, actor=JUDGE)


def filed(subject):
    repair = filing.InPlaceRepair(subject, "mend it", "it changes the clone")
    findings = [StoredFinding(subject=subject)]
    group = filing.FindingGroup(
        "site", "dead-path", "a.md", [], findings, lambda _: ("Dead", subject), lambda _: repair
    )
    return verb(filing.file, group, ["dead-path"], actor=Actor("lens", "dead-path"))


def red_base(culprit):
    return watching.WatchEntry("site", "red-base", "mend main", "It fails.", "make", "0" * 40, ["t"], culprit)


def asked_for():
    findings = [StoredFinding(subject="x")]
    group = filing.FindingGroup("site", "risk", "a.md", [], findings, lambda _: ("Risk", "x"))
    draft = adding.Draft(project="site", finding="risk")
    return verb(adding.add, [draft], ["site"], findings={1: [group]}, actor=OWNER)


def chore_work(commit):
    def record(batch):
        entry = Entry(id="pins", project="site", title="Pins", run="make", chore=ChoreOrigin(name="pins"))
        entry.normalize()
        review = Review(branch="nightdesk/pins", commit=commit, tip=commit, base="0", recurring=True)
        verdict = tries.TryResult(Try(night="2027-03-01", worker="desk", outcome="verified"), review)
        chores.record_work(batch, chores.ChoreWork(entry, "It ran.", verdict))

    return verb(record)


def file_measured_chore(batch):
    entry = Entry(id="cover", project="site", title="Cover", chore=ChoreOrigin(name="cover"))
    entry.measure = Measure(command="make cover", goal="higher")
    entry.normalize()
    chores.file(batch, entry, "It measures 1.")


def drafts(count):
    def save(desk):
        entries = [{"project": "site", "title": str(number), "verify": "make"} for number in range(count)]
        (desk.home / "drafts.json").write_text(json.dumps(entries))

    return save


def replay(desk):
    calls = [{"verb": "note", "id": "a", "text": "x"}, {"verb": "escalate", "id": "a", "text": "x"}]
    outbox = "".join(json.dumps(call) + "\n" for call in calls).encode()
    OutboxReplay(gate_of(desk), Actor("child", "ann", TOKEN), "a", ["site"]).run(outbox)


def merge(batch):
    deciding.record_merges(batch, [batch.get("a").entry])
    reconciling.close_as_merged(batch, "a", "Merged.")


def rule(folder=""):
    def save(desk):
        (desk.home / "rules" / folder).mkdir(parents=True, exist_ok=True)
        write_rule(desk, "class: flaky\nreason: escalated\ndecision: drop\n", f"{folder}mine")

    return save


def offer(desk):
    answer(desk, "drop", 3)


def manual_worker(desk):
    desk.configure(workers={"ann": {"mode": "manual"}})


def by_hand(old, new):
    return lambda desk: change(desk, "a", old, new)


HELD = ["claim a --as ann"]
WORK = Review(branch="nightdesk/a", commit="1", tip="1", base="0")
REVIEW = [*HELD, tried("verified", WORK)]
HOLD_PUSH = verb(reconciling.ask_to_approve_push, "a", ["it changes CI"])
FOLLOWED = [add("b", "--after a")]
ASK = "ask --project site --title x --verify make --as bob"

CASES = {
    "file a red base": Case(verb(watching.file, red_base(None))),
    "name its culprit": Case(verb(watching.refresh, "a", red_base("1" * 40))),
    "close it as green": Case(verb(watching.close_as_green, "a", "It passes again.")),
    "add": Case(add("b")),
    "add as the first write": Case(add("b"), [without("queue", "traces", "cache")]),
    "add on a new day": Case(add("b"), [later]),
    "add with no cache": Case(add("b"), [without("cache")]),
    "add a finding": Case(asked_for()),
    "add a batch": Case("add --from {home}/drafts.json", [drafts(2)]),
    "add a batch that shares one sync": Case("add --from {home}/drafts.json", [drafts(7)]),
    "file a measured chore": Case(verb(file_measured_chore)),
    "a chore's review": Case(chore_work("1")),
    "refresh a chore's review": Case(chore_work("2"), [chore_work("1")]),
    "withdraw a chore": Case(verb(chores.withdraw, "pins", "x"), [chore_work("1")]),
    "a command changes nothing": Case(verb(chores.close_as_unchanged, "a", actor=JUDGE), HELD),
    "claim": Case("claim a --as ann"),
    "claim the next, after reaping": Case("claim --as bob", ["claim a --as ann --lease 1h", later], commits=2),
    "renew": Case(f"renew a --token {TOKEN} --lease 2h", HELD),
    "release": Case(f"release a --token {TOKEN}", HELD),
    "note": Case("note a x"),
    "propose": Case(f"propose a x --approval --token {TOKEN}", HELD),
    "escalate": Case(f"escalate a x --token {TOKEN}", HELD),
    "edit": Case("edit a --title x"),
    "rank": Case("rank a 1"),
    "reopen": Case("reopen a", [*FOLLOWED, "decide drop a"]),
    "retry": Case("decide retry a --note x", ["escalate a x"]),
    "approve": Case("decide approve t0001", [filed("x")]),
    "approve kept work": Case(
        verb(deciding.decide, [deciding.Decision("a", "approve")], actor=OWNER),
        [*HELD, tried("fruitless", kept_work=WORK), "escalate a x"],
    ),
    "drop a batch": Case("decide drop a c", [*FOLLOWED, add("c")]),
    "snooze": Case("decide snooze a"),
    "mine": Case("decide mine a"),
    "done": Case("decide done a"),
    "merge": Case(verb(merge, actor=OWNER), REVIEW),
    "undo": Case("decide undo", [*FOLLOWED, "decide drop a"]),
    "assign": Case("assign a ann"),
    "assign all": Case("assign --all", [manual_worker, add("b")]),
    "accept": Case("accept --as ann", ["assign a ann"]),
    "miss": Case(verb(dispatch.expire_assignments), ["assign a ann", later]),
    "attend": Case("attend site --as ann"),
    "ask": Case(ASK, ["attend site --as ann"]),
    "reply": Case("reply t0001 no --decline --as ann", ["attend site --as ann", ASK]),
    "stop": Case("stop ann"),
    "confirm a stop": Case(verb(requests.confirm_stop, actor=worker("ann")), ["stop ann"]),
    "a refusal": Case(f"note a x --token {TOKEN}", status=3),
    "an outbox": Case(replay, HELD, commits=2),
    "file": Case(filed("x")),
    "refresh": Case(filed("y"), [filed("x")]),
    "a fruitless try": Case(tried("fruitless"), ["edit a --no-retry", *HELD]),
    "a verified try": Case(REVIEW[-1], HELD),
    "green before any work": Case(verb(tries.escalate_green_base, "a", "it proves nothing", actor=JUDGE), HELD),
    "claim on request": Case(verb(leases.claim_on_request, "a", leases.LeaseTerms("ann"))),
    "red": Case(verb(tries.record_red_base, "a", "0", actor=JUDGE), HELD),
    "an unvouched verify": Case(verb(approving.require_for_verify, "a")),
    "reap": Case(verb(leases.reap), ["claim a --as ann --lease 1h", later]),
    "publish": Case(verb(reconciling.record_published, "a", pushed=False), REVIEW),
    "hold a push": Case(HOLD_PUSH, REVIEW),
    "approve a push": Case(
        verb(deciding.decide, [deciding.Decision("a", "approve")], actor=OWNER), [*REVIEW, HOLD_PUSH]
    ),
    "rename a branch": Case(verb(reconciling.rename_branch, "a", "nightdesk/b"), REVIEW),
    "CI fails": Case(verb(reconciling.record_ci_failure, "a", "x"), REVIEW),
    "a merge fails": Case(verb(reconciling.record_merge_failure, "a", "x"), REVIEW),
    "CI recovers": Case(
        verb(reconciling.record_ci_recovery, "a", "x"), [*REVIEW, verb(reconciling.record_ci_failure, "a", "x")]
    ),
    "revise": Case(verb(deciding.decide, [deciding.Decision("a", "revise", note="x")], actor=OWNER), REVIEW),
    "a comment": Case(verb(revising.record_feedback, "a", [Feedback(id="1", by="ann", text="x")]), REVIEW),
    "a comment that asks": Case(verb(revising.record_feedback, "a", [Feedback(id="1", by="ann", asks=True)]), REVIEW),
    "conflict": Case(verb(reconciling.send_back_review, "a", "x"), REVIEW),
    "abandon": Case(verb(reconciling.drop_rejected_review, "a", "x"), REVIEW),
    "withdraw": Case(verb(reconciling.withdraw_entry, "a", "x")),
    "gone": Case(verb(reconciling.close_as_gone_from_base, "a", "0")),
    "superseded": Case(verb(reconciling.close_as_superseded, "a", "x"), REVIEW),
    "moved": Case(verb(reconciling.withdraw_as_moved, "a", "x")),
    "reverted": Case(verb(reconciling.ask_about_revert, "a", "x"), REVIEW),
    "sweep": Case(verb(reconciling.drop_deleted_entries), [*FOLLOWED, lambda desk: file_of(desk, "a").unlink()]),
    "a note after a hand edit": Case("note a x", [by_hand("title: a", "title: my words")]),
    "closed by hand": Case("list", [by_hand("state: pending", "state: done")], commits=0),
    "a closed entry's name, taken by hand": Case("list", ["decide done a", lambda desk: write(desk, "a")], commits=0),
    "accept a rule": Case(f"rules accept {DROP}", [offer], afterwards=True),
    "decline a rule": Case(f"rules revoke {DROP}", [offer], afterwards=True),
    "resume a rule": Case("rules accept mine", [rule("suspended/")], afterwards=True),
    "revoke a rule again": Case("rules revoke mine", [rule(), rule("revoked/")], afterwards=True),
    "suspend a rule": Case("rules", [rule(), lambda desk: answer(desk, "done")]),
    "settle by a rule": Case(verb(rules.apply, ()), [rule(), stuck]),
    "pause": Case("pause site"),
    "resume": Case("resume site", ["pause site"]),
    "remove": Case("remove site", [*FOLLOWED, "pause site"], commits=3),
    "issue a token": Case("token issue ann"),
}
