import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

RUFF = [str(Path(sys.executable).with_name("ruff")), "check", "--select", "F"]
LENS = {"command": [*RUFF, "--output-format", "sarif"], "fix": [*RUFF, "--fix"]}
UNUSED = "import os\n\nprint(1)\n"


def by_file(desk):
    return {entry["title"].split()[-1]: desk.show(entry["id"]) for entry in desk.entries()}


def test_one_run_of_a_fixer_mends_what_the_entries_cover_and_nothing_else(desk, repo):
    repo.commit({"a.py": UNUSED, "some.py": "import os\nx\n", "none.py": "x\n", "old/b.py": UNUSED})
    desk.configure(lenses={"ruff": LENS}, allow=["ruff"], ignore=[{"path": "old/", "reason": "frozen"}])
    desk.night()
    entries = by_file(desk)
    states = {file: entry["state"] for file, entry in entries.items()}
    assert states == {"a.py": "review", "some.py": "review", "none.py": "pending"}
    assert repo.git("diff", "--name-only", "main", entries["a.py"]["branch"]).split() == ["a.py", "some.py"]
    assert entries["a.py"]["flags"] == []
    assert RUFF[0] not in repo.git("log", entries["a.py"]["branch"])
    assert "left none.py as it was" in entries["none.py"]["attempts"][0]["detail"]
    (log,) = desk.home.glob("logs/*/*.log")
    assert log.read_text().count("fix: ") == 1


@pytest.mark.parametrize(
    ("fix", "told"),
    [
        ("echo 'print(1)' > a.py; echo boom; exit 2", "the ruff fixer exited 2: boom"),
        ("echo boom; sleep 60", "the ruff fixer timed out"),
        ("echo boom", "changed nothing, and exited 0: boom"),
        (["no-such-fixer"], "the ruff fixer could not start"),
    ],
)
def test_a_fixer_that_fails_is_told_once_and_a_worker_goes_on(desk, repo, fix, told):
    repo.commit({"a.py": UNUSED, "b.py": UNUSED})
    desk.configure(lenses={"ruff": LENS | {"fix": fix, "timeout": "2s"}}, allow=["ruff"])
    desk.night()
    attempts = [entry["attempts"][0] for entry in by_file(desk).values()]
    assert [told in attempt["detail"] for attempt in attempts] == [True, True]
    assert sorted(bool(attempt["excerpt"]) for attempt in attempts) == [False, True]
    assert (repo.branches(), list(desk.home.glob("work/tries/*"))) == ([], [])
    desk.hire("true")
    desk.run("try", "t0001", status=1)
    assert [attempt["worker"] for attempt in desk.show("t0001")["attempts"]] == ["repair", "script"]


def test_a_fixer_may_neither_silence_a_finding_nor_touch_one_that_was_dropped(desk, repo):
    repo.commit({"a.py": UNUSED})
    desk.configure(lenses={"ruff": LENS | {"fix": [*RUFF, "--add-noqa"]}}, allow=["ruff"])
    desk.night()
    assert "silences the lens" in desk.show("t0001")["attempts"][0]["detail"]
    desk.run("decide", "drop", "t0001")
    repo.commit({"a.py": f"import re\n{UNUSED}"})
    desk.configure(lenses={"ruff": LENS})
    desk.next_night()
    assert "does not cover: F401: `os`" in desk.show("t0002")["attempts"][0]["detail"]
    assert repo.branches() == []


def test_an_answer_is_kept_until_it_is_older_than_max_age(desk, repo, tmp_path):
    repo.commit({"a.py": UNUSED})
    runs = tmp_path / "runs"
    lens = {"command": ["sh", "-c", f"echo >> {runs}; echo '{{\"findings\": []}}'"], "max_age": "2d"}
    desk.configure(lenses={"outside": lens})
    counts = []
    for day in ("01", "02", "03", "04", "02"):
        desk.run("scan", repo.path, "--class", "outside", NIGHTDESK_NOW=f"2027-03-{day}T04:15:00")
        counts.append(len(runs.read_text()))
    assert counts == [1, 1, 2, 2, 3]


def test_a_reported_finding_that_is_asked_for_is_repaired_and_its_rest_stays_a_task(desk, repo):
    repo.commit({"a.py": "import os\nx\n", "b.py": UNUSED})
    desk.configure(lenses={"ruff": LENS})
    add = ("add", "--project", "site", "--finding")
    assert "ruff:a.py, ruff:b.py" in desk.run(*add, "ruff:c.py", status=2).output
    assert "takes no --verify" in desk.run(*add, "ruff", "--verify", "make test", status=2).output
    entry = desk.json(*add, "ruff:./a.py:1", "--priority", "5")
    assert (entry["contract"], entry["class"], entry["priority"]) == ("lens", "ruff", 5)
    assert "already filed, as t0001" in desk.run(*add, "ruff:a.py", status=3).output
    desk.night()
    assert "add --project PROJECT --finding CLASS:FILE" in desk.report()
    desk.run("decide", "merge", "t0001")
    assert (repo.blob("main", "a.py"), repo.blob("main", "b.py")) == (b"x\n", UNUSED.encode())

    desk.next_night()
    assert desk.show("t0002")["title"] == "1 ruff finding in a.py"
    desk.hire("echo y > a.py")
    desk.next_night()
    assert "adds a fault" in desk.show("t0002")["attempts"][-1]["detail"]
    repo.commit({"a.py": "z\n"})
    desk.next_night()
    assert [entry["state"] for entry in desk.entries()] == ["done", "done"]


def test_workers_can_mend_what_the_built_in_lenses_only_report(desk, repo, tmp_path):
    repo.commit({"a.py": "print(1)\n", ".env": "API_TOKEN=Zk3q9XvB27hdLw0pTn5RsY\n"})
    drafts = tmp_path / "drafts.yaml"
    drafts.write_text(
        "- {finding: 'missing-contract:AGENTS.md', id: agents}\n- {finding: risk, id: env, facts: Mine}\n"
    )
    desk.run("add", "--project", "site", "--from", drafts)
    desk.run("decide", "drop", "env")
    again = desk.json("add", "--project", "site", "--finding", "risk", "--title", "Untrack it", "--facts", "Mine")
    desk.hire('if [ "$NIGHTDESK_ENTRY" = agents ]; then echo "Run make." > AGENTS.md; else rm .env; fi')
    desk.night()
    entries = [desk.show("agents"), desk.show(again["id"])]
    assert [(entry["state"], len(entry["flags"])) for entry in entries] == [("review", 1), ("review", 1)]
    assert (entries[1]["title"], entries[1]["facts"].endswith("Mine")) == ("Untrack it", True)


def test_a_child_may_add_neither_a_finding_nor_a_verify_that_holds_a_secret(desk, task, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "a-long-secret-value")
    script = """
        nightdesk add --title leaks --verify "make test KEY=$API_TOKEN"
        nightdesk add --title stars --verify "make test GLOB='***'" --facts "$API_TOKEN"
        nightdesk add --finding risk
    """
    desk.hire(script, env=["API_TOKEN"])
    desk.night()
    assert [entry["title"] for entry in desk.entries()] == ["find the answer", "stars"]
    (refusal,) = desk.events("refused")
    assert "its verify holds" in refusal["reason"]
    assert "a-long-secret-value" not in str(desk.events())
