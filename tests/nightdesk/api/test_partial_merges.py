"""Merging some of the repairs that share a branch."""

import pytest

from drain.reviews.chosen_repairs import require_separable, tip_with_only
from drain.workspace.base import Base
from fleet.home import Home
from gate.model.entry import Entry, Review
from gate.model.roles import OWNER, Refused
from nightdesk.api import deciding
from nightdesk.api.deciding import Decision
from nightdesk.runtime import config
from tests.nightdesk.api.helpers import asked, reviews

NAMES = ("a.md", "b.md", "c.md")


def sit(desk, *decisions):
    return deciding.commit_sitting(Home(desk.home), OWNER, [Decision(*each) for each in decisions])


def repaired(repo):
    return [name for name in NAMES if "manual.md" in repo.git("show", f"main:{name}")]


def test_a_snoozed_repair_stays_in_review_and_merges_later(desk, repo):
    first, second, third = reviews(desk, repo, *NAMES)
    result = sit(desk, (first, "merge"), (second, "snooze"), (third, "merge"))
    assert (result.not_merged, repaired(repo)) == ({}, ["a.md", "c.md"])
    desk.run("decide", "undo")
    desk.next_night()
    assert (asked(desk), len(repo.branches())) == ({"review": [second]}, 1)
    desk.run("decide", "merge", second)
    assert (repaired(repo), repo.branches()) == (list(NAMES), [])


def test_an_entry_that_changed_since_it_was_shown_is_left_out(desk, repo):
    first, second = reviews(desk, repo, "a.md", "b.md")
    answers = [(id, "merge", desk.show(id)["version"]) for id in (first, second)]
    desk.run("note", first, "Look again.")
    result = sit(desk, *answers)
    assert (result.settled, result.changed) == ([second], [first])
    assert "guide.md" in (repo.path / "a.md").read_text()


@pytest.mark.slow
def test_the_command_takes_the_branch_without_what_is_set_aside(desk, repo):
    first, second, _ = reviews(desk, repo, *NAMES)
    desk.run("decide", "snooze", first)
    assert first in desk.run("decide", "merge", second).stderr
    assert repaired(repo) == ["b.md", "c.md"]
    desk.run("decide", "drop", first)
    assert repo.branches() == []
    desk.run("decide", "undo")
    desk.run("decide", "merge", first)
    assert repaired(repo) == list(NAMES)


@pytest.mark.slow
def test_a_part_is_judged_by_itself(desk, repo):
    first, second = reviews(desk, repo, "a.md", "b.md")
    desk.configure(projects=[{"path": str(repo.path), "check": "cmp a.md b.md"}])
    assert f"without {second}" in sit(desk, (first, "merge")).not_merged[first]
    assert asked(desk) == {"unmergeable": [first], "review": [second]}
    assert sit(desk, (first, "merge"), (second, "merge")).settled == [first, second]


@pytest.mark.slow
def test_no_part_is_taken_from_under_a_persons_commit(desk, repo):
    first, _ = reviews(desk, repo, "a.md", "b.md")
    repo.git("switch", *repo.branches())
    repo.commit({"mine.txt": "x"})
    repo.git("switch", "main")
    assert "someone has committed" in sit(desk, (first, "merge")).not_merged[first]


def test_repairs_that_depend_on_each_other_part_only_in_their_order(desk, repo):
    start = repo.commit({"list": "a\nb\n"})
    commits = [repo.commit(files) for files in ({"other": "x\n"}, {"list": "A\nb\n"}, {"list": "A\nB\n"})]
    repo.git("reset", "--hard", start)
    home = Home(desk.home)
    settings = config.load(home)
    base = Base.sync(home, settings, settings.projects[0])
    on_branch = [Review(branch="b", commit=each, tip=commits[-1], base=start, repaired=True) for each in commits]
    other, lower, upper = (Entry(id="t", project="site", title="T", review=review) for review in on_branch)
    with pytest.raises(Refused, match="builds on one that is left out"):
        require_separable(base, upper.review, [upper], [other, lower])
    with pytest.raises(Refused, match="depend on each other"):
        require_separable(base, lower.review, [lower], [other, upper])
    require_separable(base, lower.review, [other, lower], [upper])
    assert tip_with_only(base.mirror, upper.review, [upper], commits[1], base.mirror.commit_tree) == commits[2]
