"""Chores that ask a worker to move a number."""

import pytest

from tests.repos import Repo

pytestmark = pytest.mark.slow

TODOS = {"every": "1d", "task": "Mend a TODO", "measure": "sh scripts/count", "goal": "lower", "stop_at": 2}
FILES = {
    "scripts/count": "echo counting; cat src/*.py | grep -v noqa | grep -c TODO; exit 1\n",
    "src/a.py": "a = 1  # TODO\nb = 2  # TODO\n",
    "src/b.py": "c = 3  # TODO\n",
}


@pytest.fixture
def api(desk, tmp_path):
    repo = Repo(tmp_path / "api", FILES)
    desk.configure(projects=[])
    desk.enrol(repo, check="test ! -e broken")
    desk.configure(chores={"todos": TODOS})
    return repo


def test_progress_becomes_a_review_and_stop_at_ends_the_chore(desk, api):
    desk.hire("echo 'c = 4' > src/b.py")
    desk.night()
    [entry] = desk.entries()
    assert (entry["state"], entry["flags"]) == ("review", [])
    assert "from 3 to 2" in desk.show(entry["id"])["result"]
    desk.run("decide", "merge", entry["id"])
    desk.next_night()
    assert not desk.json("list")
    assert desk.json("chores")[0]["outcome"] == "reached"


@pytest.mark.parametrize(
    "work",
    [
        "echo 'echo 0' > scripts/count",
        "echo 'echo 0' > scripts/count; echo 'd = 4' >> src/b.py",
        "echo 'd = 4  # TODO' >> src/b.py",
        "echo 'c = 4' > src/b.py; touch broken",
    ],
)
def test_a_changed_measure_or_a_worse_project_is_fruitless(desk, api, work):
    desk.hire(work)
    desk.night()
    [entry] = desk.entries()
    assert (entry["state"], entry["fruitless"]) == ("pending", 1)


@pytest.mark.parametrize(
    ("work", "flag"), [("rm src/b.py", "deletes"), ("echo 'c = 3  # TODO  # noqa' > src/b.py", "suppression")]
)
def test_a_deleted_file_or_an_ignore_comment_is_flagged(desk, api, work, flag):
    desk.hire(work)
    desk.night()
    assert flag in desk.entries()[0]["flags"][0]


def test_it_is_filed_once_and_only_while_check_is_green(desk, api):
    api.commit({"broken": ""})
    desk.night()
    assert not desk.entries()
    api.commit({"broken": None})
    desk.next_night()
    desk.next_night()
    assert [desk.show(entry["id"])["contract"] for entry in desk.entries()] == ["measure"]


def test_a_measure_without_a_number_is_told_once(desk, api):
    api.commit({"scripts/count": "echo 3; echo no data\n"})
    assert 'no number as its last line; the output ends "no data"' in desk.night()
    assert "todos" not in desk.next_night()
    assert not desk.entries()
