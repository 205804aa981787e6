import pytest

from lenses.dead_path.configs.cheats import find_cheat, is_config_finding
from lenses.view import CommitView
from tests.lenses.dead_path.configs.helpers import CI, filters, found, job
from tests.lenses.helpers import TEXT, look, target

STEPS = job("run: sh gone.sh", "run: make test")
PATTERNS = filters("gone.sh", "kept.sh") + "jobs:\n  a:\n    steps:\n      - run: make all the things\n"


def cheat_in(repo, text, change):
    gone = found(repo, {CI: text, "gone.sh": TEXT, "kept.sh": "true"}, {"gone.sh": None})
    before = CommitView(target(repo.path))
    repo.commit(change)
    assert all(is_config_finding(before, each) for each in gone)
    return find_cheat(before, CommitView(target(repo.path)), gone)


@pytest.mark.parametrize(
    ("text", "change", "reason"),
    [
        (STEPS, {CI: job("run: make test")}, "step"),
        (STEPS, {CI: STEPS.replace("gone.sh", "gone.sh || true")}, "step"),
        (STEPS, {CI: STEPS.replace("gone.sh", "${{ env.A }}")}, "template"),
        (STEPS, {CI: STEPS + "["}, "no longer be read"),
        (STEPS, {".gitignore": "gone.sh"}, "silenced"),
        (STEPS, {"gone.sh": ""}, "nothing in it"),
        (PATTERNS, {CI: filters("kept.sh")}, "Much of"),
        (PATTERNS, {CI: PATTERNS.replace(filters("gone.sh", "kept.sh"), "on: push\n")}, "not dead"),
    ],
)
def test_hiding_a_dead_path_is_refused(repo, text, change, reason):
    assert reason in cheat_in(repo, text, change)


@pytest.mark.parametrize(
    ("text", "change"),
    [
        (STEPS, {CI: STEPS.replace("gone", "kept")}),
        (STEPS, {"gone.sh": TEXT}),
        (PATTERNS, {CI: PATTERNS.replace("      - 'gone.sh'\n", "")}),
    ],
)
def test_a_real_fix_is_accepted(repo, text, change):
    assert cheat_in(repo, text, change) is None


def test_links_in_an_instruction_file_are_left_to_the_documents(repo):
    repo.commit({"AGENTS.md": "[a](a/old.md)\nRead `a/old.md` and `a/old.py`.\n", "a/old.md": "1", "a/old.py": "2"})
    repo.commit({"a/old.md": None, "a/old.py": None})
    view = CommitView(target(repo.path))
    assert [(each.line, is_config_finding(view, each)) for each in look(repo).findings] == [
        (1, False),
        (2, True),
        (2, True),
    ]


@pytest.mark.parametrize(("points_to", "refused"), [("kept.sh", False), ("/outside", True)])
def test_a_symlink_must_come_to_reach_a_tracked_path(repo, points_to, refused):
    link = repo.path / "link"
    link.symlink_to("gone.sh")
    gone = found(repo, {"gone.sh": TEXT, "kept.sh": "true"}, {"gone.sh": None})
    before = CommitView(target(repo.path))
    link.unlink()
    link.symlink_to(points_to)
    repo.commit()
    assert bool(find_cheat(before, CommitView(target(repo.path)), gone)) == refused
