import json
import re
import shutil
from datetime import date
from pathlib import Path

import pytest

from nightdesk.cli import COMMANDS
from tests.desk import Desk
from tests.formats import surface
from tests.formats.release import RELEASES
from tests.formats.tour import Tour
from tests.gate.helpers import assert_agreement, queue
from tests.repos import Repo

pytestmark = pytest.mark.slow

MANUAL = (RELEASES.parents[2] / "docs" / "interface.md").read_text()
VERSIONS = sorted(path.name for path in RELEASES.iterdir())


def kept(version, name, home=""):
    return json.loads((RELEASES / version / f"{name}.json").read_text().replace("HOME/", f"{home}/"))


def restore(version):
    """A release's home and repositories, on the morning after its last night."""
    desk = Desk(Path.home() / "desk")
    shutil.copytree(RELEASES / version / "home", desk.home)
    for bundle in (RELEASES / version).glob("*.bundle"):
        repo = Repo(Path.home() / "code" / bundle.stem)
        repo.git("pull", bundle, "main")
        repo.git("fetch", bundle, "refs/heads/nightdesk/*:refs/heads/nightdesk/*")
    desk.date = date.fromisoformat(max(desk.home.glob("traces/*")).stem)
    return desk


def within(then, now):
    """`now`, without the fields that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: within(then[key], value) for key, value in now.items() if key in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(within, then, now))
    return now


@pytest.mark.parametrize("version", VERSIONS)
def test_a_released_home_gives_the_same_answers_and_is_not_changed_by_reading(version):
    desk = restore(version)
    before, answers = (queue(desk), desk.events()), kept(version, "answers", desk.home)
    assert within(answers, {words: desk.json(*words.split()) for words in answers}) == answers
    for night in desk.home.glob("traces/*"):
        assert desk.json("brief", "--date", night.stem)["facts"]["unreadable"] == 0
    assert (queue(desk), desk.events()) == before


@pytest.mark.parametrize("version", VERSIONS)
def test_work_goes_on_in_a_released_home(version):
    desk = restore(version)
    (review,) = (entry["id"] for entry in desk.entries() if (entry["state"], entry["project"]) == ("review", "site"))
    ruled = desk.add("--class", "flaky", verify="sh upload.sh")
    desk.run("escalate", ruled, "It needs a person.")
    desk.run("release", "held")
    desk.next_night()
    desk.run("decide", "merge", review)
    assert [desk.show(id)["state"] for id in (ruled, review, "held")] == ["dropped", "done", "pending"]
    assert (desk.show("upload")["fruitless"], desk.show("upload")["reason"]) == (3, "fruitless")
    assert "# since March\nverify: sh upload.sh\nticket: {tracker: paper, number: 0042}\n" in (
        desk.home.joinpath("queue/upload.md").read_text()
    )
    assert_agreement(desk)


@pytest.mark.parametrize(
    ("pattern", "version", "command", "status"),
    [
        ("config.yaml", "format: ", "scan", 2),
        ("queue/upload.md", "format: ", "show upload", 2),
        ("queue/upload.md", "format: ", "list", 0),
        ("rules/*.yaml", "format: ", "rules", 0),
        ("traces/*.jsonl", '"v":', "note upload hello", 1),
        ("traces/*.jsonl", '"v":', "brief", 1),
    ],
)
def test_a_newer_format_is_refused_by_name_and_left_alone(pattern, version, command, status):
    desk = restore(VERSIONS[-1])
    path = max(desk.home.glob(pattern))
    newer, count = re.subn(rf"{version}\d+", f"{version}99", path.read_text())
    assert count
    path.write_text(newer)
    message = desk.run(*command.split(), status=status).stderr
    assert re.search(rf"{re.escape(path.name)}.*99 is newer than .*\d; upgrade nightdesk", message)
    assert path.read_text() == newer


def test_every_released_promise_is_kept_and_the_manual_names_every_field():
    current = surface.describe(Tour().said)
    assert [promise for version in VERSIONS for promise in surface.broken(kept(version, "surface"), current)] == []
    printing = {name for name in COMMANDS if "--json" in current[f"command {name}"]}
    assert {subject.split()[1] for subject in current if subject.startswith("json")} == printing
    paths = (path for subject in current if subject.startswith("json") for path in current[subject] if " " not in path)
    names = {name for path in paths for name in re.findall(r"\w+", re.sub(r"(facts|waits)\..*", r"\1", path))}
    names |= printing | {subject.rpartition(".")[2] for subject in current if subject.startswith("python")}
    assert names - set(re.findall(r"`(\w+)", MANUAL)) == set()
