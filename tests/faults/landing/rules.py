"""What must hold after each step. The desk's records are only claims: git and the agent's tally are the truth."""

import re
from typing import NamedTuple

import yaml

from tests.faults.disk import picture
from tests.faults.landing.world import COST, attempt


class Sight(NamedTuple):
    """The world between two steps. `owners_place` is what the owner has checked out, staged and left unsaved."""

    base: str
    branches: dict
    work: set
    entries: dict
    writes: list
    owners_place: tuple


def see(world):
    base, branches = world.look()
    entries = {entry["id"]: entry for entry in world.desk.entries()}
    clone = world.clone
    status = clone.git("status", "--porcelain", "--untracked-files=all")
    place = (clone.git("branch", "--show-current"), status, clone.git("diff"), clone.git("diff", "--cached"))
    return Sight(base, branches, world.desks_work_in(base), entries, world.desk.events("entry"), place)


def _in_state(sight, *states):
    return {id: entry for id, entry in sight.entries.items() if entry["state"] in states}


def after_any_step(world, now):
    bugs = world.desk.home / "logs" / "bugs.log"
    assert not bugs.exists(), bugs.read_text()
    assert sorted(entry["title"] for entry in now.entries.values()) == sorted(world.titles), "an add is lost or doubled"
    assert _in_state(now, "dropped").keys() <= world.refused, "work was dropped that nobody refused"
    _waiting_work_is_whole(world, now)


def after_the_desk(world, before, now):
    _only_verified_work_merges(world, before, now)
    assert now.owners_place == before.owners_place, "the owner's checkout was disturbed"
    for branch, commit in world.persons_commits.items():
        place = "refs/remotes" if world.pushes else "refs/heads"
        assert world.stage.git("for-each-ref", "--contains", commit, place), f"a person's commit on {branch} is lost"
    for write in now.writes[len(before.writes) :]:
        if write["verb"] == "merged":
            assert write["entry"]["id"] in now.work, f"called merged, and not on the base: {write}"
    for task, tries in world.undone.items():
        assert world.tries()[task] == tries, f"{task} was reverted, and is simply done again"


def after_a_whole_night(world, before, now, note):
    _endings_are_true(world, now, note)
    _nothing_is_wedged(world, now, note)
    _finished_branches_are_gone(world, now)
    _nothing_said_or_spent_is_lost(world, now)


def _only_verified_work_merges(world, before, now):
    if now.base == before.base:
        return
    history = world.history(now.base)
    assert before.base in history, "the desk rewrote the base"
    assert not history & world.purged, "the desk brought purged commits back"
    assert world.is_green(now.base), "the desk broke the base"
    arrived = now.work - before.work
    assert not arrived & (world.refused | world.snoozed), "dropped or snoozed work was merged"
    changed = world.stage.git("diff", "--name-only", before.base, now.base).split()
    assert all(path.startswith(("work/", "bans/")) for path in changed), f"unverified files were merged: {changed}"


def merged_by_itself_with_green_ci(world, before, now):
    for task in now.work - before.work:
        assert now.entries[task]["class"] == "routine", f"auto_merge does not cover {task}"
        tip = before.branches.get(before.entries[task]["branch"])
        statuses = world.hosted.api("GET", f"/commits/{tip}/status")["statuses"] if tip else None
        assert all(each["status"] == "success" for each in statuses or []), f"{task} merged without green CI"


def _waiting_work_is_whole(world, now):
    """git can read every file of each review from the desk's own store."""
    for id in _in_state(now, "review"):
        [mirror] = world.desk.home.glob("work/mirrors/site*")
        front_matter = (world.desk.home / "queue" / f"{id}.md").read_text().split("---\n")[1]
        tip = yaml.safe_load(front_matter)["review"]["tip"]
        archive = attempt(world.clone, "--git-dir", mirror, "archive", "-o", world.root / "work.tar", tip)
        assert archive is not None, f"the work of {id} is not whole"


def _endings_are_true(world, now, note):
    done = _in_state(now, "done")
    assert done.keys() <= world.tasks_in(now.base), "done, and not on the base"
    assert not now.work & _in_state(now, "review").keys(), "on the base, and still in review"
    counted = re.search(r"(\d+) reviews? merged", " ".join(note.split()))
    assert not counted or int(counted[1]) <= len(now.work), "the note counts more merges than the base has"


def _nothing_is_wedged(world, now, note):
    base_bans = world.tasks_in(now.base, "bans")
    for id, entry in _in_state(now, "pending", "in_progress").items():
        number = int(id[1:])
        would_ban_merged_work = number % 3 == 0 and f"t{number - 1:04}" in world.tasks_in(now.base)
        has_cause = entry["reason"] or id in base_bans or would_ban_merged_work or entry["snoozed"]
        assert has_cause, f"{id} could be done, and is not:\n{note}"
    for id, entry in _in_state(now, "review").items():
        tip = now.branches.get(entry["branch"])
        assert tip and id in world.desks_work_in(tip), f"no branch has the work of {id}:\n{note}"
    if not world.pushes and attempt(world.clone, "rev-list", f"{world.base}..origin/{world.base}", "--"):
        assert "behind" in note + world.desk.report(), "a base that is behind is taken for current"


def _finished_branches_are_gone(world, now):
    checked_out = None if world.pushes else now.owners_place[0]
    closed = _in_state(now, "done", "dropped")
    for branch in now.branches.keys() - world.persons_commits.keys() - {checked_out}:
        assert branch.removeprefix("nightdesk/").partition("-")[0] not in closed, f"{branch} is left behind"


def _nothing_said_or_spent_is_lost(world, now):
    runs = world.runs()
    logs = b"".join(content or b"" for content in picture(world.desk.home / "logs").values()) if runs else b""
    for task, word in runs:
        assert word.encode() in logs, f"the log with {word} is lost"
        if task not in world.refused:
            assert str(world.desk.show(task)["notes"]).count(word) == 1, f"the note {word} is lost or doubled"
    usages = [(event.get("attempt") or {}).get("usage") or {} for event in world.desk.events()]
    charged = sum(usage.get("charged_usd", 0) for usage in usages)
    assert charged >= COST * len(runs), "a try's cost is lost"
