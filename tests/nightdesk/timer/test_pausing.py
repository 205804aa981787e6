from datetime import timedelta

import pytest

from tests.repos import Repo


def test_a_paused_project_is_left_alone_and_its_work_is_not_untakeable(desk, repo, tmp_path):
    repo.commit({"test.sh": "false"})
    desk.enrol(Repo(tmp_path / "other", {"README.md": "# Other\n"}))
    desk.add()
    desk.run("pause", "site")
    assert "site: would skip: it is paused" in desk.run("night", "--dry-run").stdout
    desk.night()
    assert [event["project"] for event in desk.events("scanned")] == ["other"]
    assert desk.events("night_opened")[0]["paused"] == ["site"]
    assert not desk.events("night_closed")[0]["standing"].get("untakeable")
    assert desk.run("resume", "site").stdout == "Nothing is paused.\n"
    desk.next_night()
    assert desk.events("night_closed")[1]["standing"]["untakeable"]


@pytest.mark.parametrize("flags", [["--until", "2027-03-05"], ["site", "--until", "3d 12h"]])
def test_a_holiday_only_opens_and_closes_and_excuses_its_nights(desk, repo, flags):
    repo.commit({"README.md": "# Site\n"})
    desk.run("pause", *flags)
    desk.run("night", NIGHTDESK_NOW="2027-03-01T05:00:00")
    assert [event["type"] for event in desk.events()] == ["night_opened", "night_closed"]
    desk.date += timedelta(days=5)
    desk.night()
    first, second = desk.events("night_opened")
    assert (first["holiday"], second.get("holiday", False), second["excused"]) == (True, False, 3)


def test_a_project_stays_paused_after_a_holiday(desk):
    desk.run("pause", "site")
    desk.run("pause")
    assert desk.run("resume").stdout == "site is paused until you resume it.\n"
    assert desk.run("resume").stdout == "Nothing is paused.\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["pause", "sight"], "did you mean 'site'"),
        (["remove", "sight"], "did you mean 'site'"),
        (["pause", "--until", "soon"], "neither a date"),
        (["pause", "--until", "2020-01-01"], "no night to pause"),
    ],
)
def test_bad_input_is_named(desk, words, cause):
    assert cause in desk.run(*words, status=2).stderr


@pytest.mark.parametrize("words", [["pause"], ["resume"], ["remove", "site"], ["schedule", "--install"]])
def test_only_the_owner_may(desk, words):
    assert "only the owner" in desk.run(*words, status=3, NIGHTDESK_AS="helper").stderr


def test_remove_closes_entries_without_muting(desk, repo):
    repo.commit({"README.md": "[guide](docs/guide.md)\n", "docs/guide.md": "# Guide\n", "test.sh": "false"})
    repo.commit({"docs/guide.md": None})
    desk.add("--after", desk.add(), title="next")
    desk.night()
    refs = repo.git("for-each-ref")
    assert "3 open entries" in desk.run("remove", "site").stdout
    assert {entry["state"] for entry in desk.entries()} == {"dropped"}
    assert repo.git("for-each-ref") == refs and str(repo.path) not in (desk.home / "config.yaml").read_text()
    desk.enrol(repo)
    desk.next_night()
    assert [entry["class"] for entry in desk.json("list")] == ["dead-path"]


@pytest.mark.parametrize(
    "marked",
    [
        "# é\nprojects:\n  - /a  # mine\n«  - path: /site\n    check: |\n      - make\n»  # next\n  - /b\n",
        "projects:\n«- /site # gone\n»\n# kept\nsandbox: off\n",
        "projects: [«/site, »/a]\nworkers:\n  w: {command: [x], projects: [a«, site»]}\n",
        "projects: [/a«, {path: /site}»]\npacks:\n- path: /p\n  projects:\n«  - site\n»  - a\n",
        "projects:\n  - /a\n«  - path: /site\n    # check: make\n»  # kept\n",
        "projects:« /site»\n",
        "\ufeffprojects:\r\n  - /a\r\n«  - /site\r\n»",
    ],
)
def test_remove_keeps_every_other_character(desk, marked):
    path = desk.home / "config.yaml"
    parts = marked.replace("»", "«").split("«")
    path.write_bytes("".join(parts).encode())
    desk.run("remove", "site")
    assert path.read_bytes().decode() == "".join(parts[::2])


def test_remove_does_not_set_a_worker_loose_on_every_project(desk):
    desk.hire("true", projects=["site"])
    id = desk.add()
    assert "workers.script is only for site" in desk.run("remove", "site", status=2).stderr
    assert desk.show(id)["state"] == "pending"
