"""What people and the desk do. Each step takes the world and a source of chance, and may find nothing to do."""

import os
from contextlib import contextmanager
from datetime import timedelta

from tests.desk import wait_for
from tests.faults.landing.world import attempt
from tests.faults.sweep import perform

_STEPS_OF_A_NIGHT = 500
_STEPS_OF_A_MERGE = 150


def _pick(chance, options):
    return chance.choice(sorted(options)) if options else None


def _task_of(branch):
    return branch.removeprefix("nightdesk/").partition("-")[0]


def _tidy(world):
    world.clone.git("reset", "-q", "--hard")
    world.clone.git("clean", "-qfd")


@contextmanager
def _on_base(world):
    """Yield the repository in which a person changes the base. With `push`, the change is then pushed."""
    stage = world.stage
    if world.pushes:
        stage.git("switch", "-qC", world.base, world.look()[0])
    else:
        _tidy(world)
        stage.git("switch", "-q", world.base)
    yield stage
    if world.pushes:
        stage.git("push", "-qf", "origin", world.base)


def _waiting_branches(world):
    """Return the branches that a person might merge: those of open reviews, free of purged history."""
    _, branches = world.look()
    waiting = {entry["branch"] for entry in world.desk.entries() if entry["state"] == "review"}
    return {name: tip for name, tip in branches.items() if name in waiting and not world.history(tip) & world.purged}


def _merges_green(world, tip):
    tree = attempt(world.stage, "merge-tree", "--write-tree", world.look()[0], tip)
    return tree and world.is_green(tree)


def _diary_line(repo, chance):
    return {"diary": f"{(repo.path / 'diary').read_text()}{chance.random()}\n"}


# People, in git.


def commit(world, chance):
    with _on_base(world) as repo:
        repo.commit(_diary_line(repo, chance))


def merge(world, chance):
    branches = _waiting_branches(world)
    branch = _pick(chance, branches)
    if not branch or not _merges_green(world, branches[branch]):
        return
    tip = branches[branch]
    way = chance.choice(["merge", "fast-forward", "squash", "cherry-pick"])
    with _on_base(world) as repo:
        if way == "squash":
            repo.git("merge", "--squash", "--ff", tip)
            repo.commit(message="In my own words")
        elif way == "cherry-pick":
            if attempt(repo, "cherry-pick", f"HEAD..{tip}") is None:
                attempt(repo, "cherry-pick", "--abort")
        else:
            repo.git("merge", "--no-edit", "--no-ff" if way == "merge" else "--ff", tip)


def edit_merged_work(world, chance):
    task = _pick(chance, world.desks_work_in(world.look()[0]))
    if task:
        with _on_base(world) as repo:
            repo.commit({f"work/{task}": (repo.path / "work" / task).read_text() + "polished\n"})


def revert(world, chance):
    task = _pick(chance, world.desks_work_in(world.look()[0]))
    if not task:
        return
    with _on_base(world) as repo:
        # Its edits and its arrival, newest first. History that was squashed whole has no commit to revert.
        for each in repo.git("log", "--first-parent", "--format=%H %p", "--", f"work/{task}").splitlines():
            commit, *parents = each.split()
            if not parents or attempt(repo, "revert", "--no-edit", "-m1", commit) is None:
                attempt(repo, "revert", "--abort")
                return
            if task not in world.tasks_in("HEAD"):
                world.undone[task] = world.tries()[task]
                return


def fix_by_hand(world, chance):
    base, _ = world.look()
    waiting = {_task_of(branch) for branch in _waiting_branches(world)}
    task = _pick(chance, waiting - world.tasks_in(base) - world.tasks_in(base, "bans"))
    if task:
        with _on_base(world) as repo:
            repo.commit({f"work/{task}": f"{task}\nby hand\n"})


def check_out_review(world, chance):
    branch = _pick(chance, _waiting_branches(world))
    if branch:
        _tidy(world)
        if world.pushes:
            world.clone.git("fetch", "-q", "--prune", "origin")
        world.clone.git("switch", "-q", branch)


def commit_on_review(world, chance):
    branches = _waiting_branches(world)
    branch = _pick(chance, branches)
    if not branch:
        return
    _tidy(world)
    repo = world.stage
    repo.git("switch", "-qC", branch, branches[branch])
    world.persons_commits[branch] = repo.commit({f"extra/{_task_of(branch)}": f"{chance.random()}\n"})
    if world.pushes:
        repo.git("push", "-q", "origin", branch)
    repo.git("switch", "-q", world.base)


def work_on_a_feature(world, chance):
    _tidy(world)
    world.clone.git("switch", "-qC", "feature")
    world.clone.commit({"feature": f"{chance.random()}\n"})


def leave_dirty_files(world, chance):
    world.clone.write({**_diary_line(world.clone, chance), "untracked": "mine\n", "staged": f"{chance.random()}\n"})
    world.clone.git("add", "staged")


def clone_again(world, chance):
    if not world.pushes:
        world.clone.git("push", "-qf", "origin", world.base)
        world.persons_commits.clear()  # They go with the old clone.
    world.clone = world.clone_to(world.clone.path)


def rewrite_and_prune(world, chance):
    """Reword the last commit, or squash all history, and prune what that left behind."""
    old = world.history(world.look()[0])
    with _on_base(world) as repo:
        parents = repo.git("log", "-1", "--format=%P").split() if chance.random() < 0.7 else []
        options = [word for parent in parents for word in ("-p", parent)]
        repo.git("reset", "-q", repo.git("commit-tree", *options, "-m", f"Anew {chance.random()}", "HEAD^{tree}"))
    if not parents:  # No trace is left of a merge and its revert that the desk has yet to see.
        for task in _reviews(world):
            world.undone.pop(task, None)
    world.purged |= old - world.history("HEAD")
    clone = world.clone
    if world.pushes:
        _tidy(world)
        clone.git("fetch", "-q", "--prune", "origin")
        clone.git("switch", "-qC", world.base, f"origin/{world.base}")
    else:
        clone.git("push", "-qf", "origin", world.base)
    attempt(clone, "branch", "-D", "feature")
    clone.git("reflog", "expire", "--expire=now", "--all")
    clone.git("gc", "-q", "--prune=now")


def rename_the_base(world, chance):
    old = world.base
    new = chance.choice([name for name in ("main", "master", "trunk") if name != old])
    if world.hosted:
        world.hosted.api("PATCH", f"/branches/{old}", name=new)
    else:
        world.clone.git("--git-dir", world.url, "branch", "-m", old, new)
    world.base = new
    for repo in (world.clone, world.colleague):
        repo.git("branch", "-M", old, new)
    if chance.random() < 0.5:
        world.clone.git("fetch", "-q", "--prune", "origin")
        world.clone.git("remote", "set-head", "origin", "--auto")


def fetch_and_do_not_pull(world, chance):
    """Let the colleague push, so that the owner's base falls behind what the owner has fetched."""
    world.clone.git("push", "-qf", "origin", world.base)
    colleague = world.colleague
    colleague.git("fetch", "-q", "--prune", "origin")
    colleague.git("switch", "-qC", world.base, f"origin/{world.base}")
    colleague.commit({"colleague": f"{chance.random()}\n"})
    colleague.git("push", "-q", "origin", world.base)
    world.clone.git("fetch", "-q", "--prune", "origin")


# People and CI, on the forge.


def _open_request(world, chance):
    branches = _waiting_branches(world)
    requests = [each for each in world.hosted.requests() if each["state"] == "open" and each["head"]["ref"] in branches]
    return chance.choice(requests) if requests else None


def merge_request(world, chance):
    request = _open_request(world, chance)
    if request and _merges_green(world, request["head"]["sha"]):
        style = chance.choice(["merge", "squash", "rebase"])
        world.hosted.merge(request["number"], style, delete_branch_after_merge=chance.random() < 0.5)
        world.persons_commits.pop(request["head"]["ref"], None)


def close_request(world, chance):
    request = _open_request(world, chance)
    if request:
        world.hosted.api("PATCH", f"/pulls/{request['number']}", state="closed")
        world.refused.add(_task_of(request["head"]["ref"]))


def report_ci(world, chance):
    for tip in _waiting_branches(world).values():
        state = chance.choice(["success", "success", "success", "pending", "failure"])
        world.hosted.report_ci(tip, state)


# The owner, at the desk.


def add_twice(world, chance):
    """Add a task, perhaps in a run that is killed, and add it again as a script that retries would."""
    id = f"t{len(world.titles) + 1:04}"
    title = f"job-{id}"
    drafts = world.root / "drafts.yaml"
    cls = chance.choice(["routine", "task"])
    drafts.write_text(f"- {{project: site, title: {title}, class: {cls}, verify: sh verify.sh {id}}}\n")
    world.kill(f"add --from {drafts}", chance.randrange(40))
    world.desk.run("add", "--from", drafts)
    world.titles.append(title)


def _reviews(world):
    return [entry["id"] for entry in world.desk.entries() if entry["state"] == "review"]


def decide_merge(world, chance):
    """Merge some reviews in one sitting. The desk may refuse."""
    reviews = _reviews(world)
    chosen = chance.sample(reviews, min(len(reviews), chance.randint(1, 3)))
    if not chosen:
        return
    world.snoozed -= set(chosen)
    command = f"decide merge {' '.join(chosen)}"
    if chance.random() < 0.3:
        world.kill(command, chance.randrange(_STEPS_OF_A_MERGE))
    else:
        perform(world.desk, command)


def decide_otherwise(world, chance):
    waiting = [entry["id"] for entry in world.desk.entries() if entry["state"] == "review" or entry["reason"]]
    task = _pick(chance, waiting)
    if not task:
        return
    answer = chance.choice(["drop", "snooze", "retry"])
    length = "--for 300d" if answer == "snooze" else ""
    if perform(world.desk, f"decide {answer} {task} {length}")[0]:
        return
    world.snoozed.discard(task)
    if answer == "drop":
        world.refused.add(task)
    elif answer == "snooze":
        world.snoozed.add(task)
    else:
        world.undone.pop(task, None)


# Nights. Only `night` is sure to run to its end, and returns its note.


def night(world, chance):
    world.desk.date += timedelta(days=1)
    return perform(world.desk, "night")[1]


def killed_night(world, chance):
    world.desk.date += timedelta(days=1)
    world.kill("night", chance.randrange(_STEPS_OF_A_NIGHT))


def night_cut_short(world, chance):
    """Drop the task that the agent is working on."""
    world.desk.date += timedelta(days=1)
    earlier = len(world.runs())
    world.hold.touch()
    pid = world.start("night")
    try:
        wait_for(lambda: world.runs()[earlier:] or os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT), 120)
        for task, _ in world.runs()[earlier:]:
            world.desk.run("decide", "drop", task)
            world.refused.add(task)
    finally:
        world.hold.unlink()
        status = os.waitpid(pid, 0)[1]
    assert status == 0


def night_under_a_wrong_clock(world, chance):
    today = world.desk.date
    world.desk.date += timedelta(days=4000)
    world.snoozed.clear()  # By that clock, every snooze is over.
    perform(world.desk, "night")
    world.desk.date = today


BY_THE_DESK = {
    decide_merge: 5,
    decide_otherwise: 2,
    night: 7,
    killed_night: 2,
    night_cut_short: 1,
    add_twice: 5,
    night_under_a_wrong_clock: 0.5,
}
_IN_GIT = {
    commit: 2,
    merge: 4,
    edit_merged_work: 1,
    revert: 3,
    fix_by_hand: 1,
    check_out_review: 1,
    commit_on_review: 1,
    work_on_a_feature: 1,
    leave_dirty_files: 2,
    clone_again: 1.5,
    rewrite_and_prune: 1.5,
    rename_the_base: 1,
}
# How likely each step is, by venue.
WEIGHTS = {
    "local": {**BY_THE_DESK, **_IN_GIT, fetch_and_do_not_pull: 1},
    "remote": {**BY_THE_DESK, **_IN_GIT, decide_merge: 1},
    "gitea": {**BY_THE_DESK, **_IN_GIT, merge: 1, merge_request: 3, close_request: 1, report_ci: 5},
}
