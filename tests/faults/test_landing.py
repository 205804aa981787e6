"""Random days of an owner, a colleague, a forge and a desk. After each step, the desk's word is held against git.

SEEDS=20 runs that many seeds in each venue, and SEEDS=7-7 only the seventh. A failure prints its steps.
"""

import os
import random

import git  # noqa: F401 (GitPython starts git as it loads, which must not count as a step of a killed run)
import pytest

from tests.faults.landing import rules, steps
from tests.faults.landing.world import World

SHORT = 9
LONG = 30


def examples():
    seeds = os.environ.get("SEEDS")
    if seeds:
        first, _, last = seeds.rpartition("-")
        return [(venue, seed, LONG) for seed in range(int(first or 1), int(last) + 1) for venue in steps.WEIGHTS]
    further = [pytest.param(venue, 1, SHORT, marks=pytest.mark.slow) for venue in steps.WEIGHTS]
    return [("local", 57, SHORT), *further]  # Its few steps hold a merge, a revert, a kill and a new clone.


@pytest.mark.parametrize(("venue", "seed", "length"), examples())
@pytest.mark.exhaustive("local-1-9")
def test_work_is_never_lost_or_called_merged_untruly(request, tmp_path, monkeypatch, venue, seed, length):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    world = World(tmp_path, venue, request.getfixturevalue("gitea") if venue == "gitea" else None)
    chance = random.Random(f"{venue} {seed}")
    weights = steps.WEIGHTS[venue]
    middle = chance.choices(list(weights), list(weights.values()), k=length)
    before = rules.see(world)
    for step in [*[steps.add_twice] * 3, steps.night, *middle, steps.night]:
        print(step.__name__, end=": ")
        note = step(world, chance)
        now = rules.see(world)
        print(*(f"{id} {entry['reason'] or entry['state']}," for id, entry in now.entries.items()), sorted(now.work))
        rules.after_any_step(world, now)
        if step in steps.BY_THE_DESK:
            rules.after_the_desk(world, before, now)
        if world.hosted and step in steps.BY_THE_DESK and step is not steps.decide_merge:
            rules.merged_by_itself_with_green_ci(world, before, now)
        if step is steps.night:
            rules.after_a_whole_night(world, before, now, note)
        before = now
