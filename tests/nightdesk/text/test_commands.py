"""What the command line prints, and what it hands to git and to the owner's shell."""

import json
import subprocess
from pathlib import Path

import pytest

from drain.reviews import forge_escape
from tests.nightdesk.text.calls import CALLS, ELSEWHERE, commands, filled
from tests.nightdesk.text.conftest import VERIFY, Screen, hostile_repo
from tests.nightdesk.text.hostile import BRANCH, DOCUMENT, FILE, NAME, SHELL, SHORT, TEXT, assert_plain

_STATUS = {"finish": 3, "doctor": 1, "try": 1, "verify": 1}


def test_the_shell_payload_runs_in_any_quotes():
    for quote in ("", "'", '"'):
        subprocess.run(["sh", "-c", f"echo {quote}{SHELL}{quote}"], capture_output=True)
        (Path.home() / "ran").unlink()


def test_every_command_is_tried():
    assert {*CALLS, *ELSEWHERE} == set(commands())


def test_the_night_did_its_work_and_said_so_in_plain_text(world, desk):
    assert_plain(world.night)
    tries = {id: [each["outcome"] for each in desk.show(id)["attempts"]] for id in ("won", "stuck", "asked")}
    assert tries == {"won": ["verified"], "stuck": ["fruitless"], "asked": ["escalated"]}
    assert (desk.show("won")["title"], desk.show("won")["facts"]) == (TEXT, TEXT.replace("\r\n", "\n"))
    made = {branch.split("/")[1].partition("-")[0]: branch for branch in world.repo.branches()}
    assert world.repo.blob(made["won"], FILE) == TEXT.encode()
    assert b"guide.md" not in world.repo.blob(made["repairs"], f"{DOCUMENT}.md")
    assert [event["reason"] for event in desk.events("skipped") if "Error" in event["reason"]] == []


@pytest.mark.parametrize("name", CALLS)
def test_a_command_prints_text_as_text(world, desk, name):
    for words in CALLS[name]:
        result = desk.type(name, *filled(words, world))
        assert result.exit_code == _STATUS.get(name, 0), result.output
        if "--diff" not in words and name != "diff":  # In a pipe it is the patch itself, for `git apply`.
            assert_plain(result.output, lines=name != "logs")


@pytest.mark.parametrize("name", [name for name in CALLS if "as_json" in {p.name for p in commands()[name].params}])
def test_json_holds_nothing_for_a_terminal_to_obey(world, desk, name):
    for words in CALLS[name]:
        result = desk.type(name, "--json", *filled(words, world))
        assert result.exit_code == _STATUS.get(name, 0), result.output
        assert_plain(result.output)
        assert result.exit_code == 3 or json.loads(result.stdout) is not None


@pytest.mark.parametrize("words", [[TEXT], ["board", "--", TEXT], ["board", f"-{TEXT}"], ["brief", "--date", TEXT]])
def test_a_usage_error_repeats_text_as_text(desk, words):
    result = desk.type(*words)
    assert result.exit_code == 2
    assert_plain(result.output)


@pytest.mark.parametrize("words", [["decide"], ["show", "unvouched"]])
def test_a_command_to_approve_is_shown_whole_and_line_by_line(desk, words):
    """On one line, its second would seem to be part of a comment."""
    lines = [line.strip() for line in desk.type(*words).stdout.splitlines()]
    assert VERIFY.splitlines()[1] in lines


def test_a_protected_file_is_protected_whatever_its_name(desk):
    desk.hire('echo 42 > answer; for file in ./-n*FORGED.md; do echo more >> "$file"; done', "day")
    desk.add("--id", "guarded", "--priority", "1", "--protect", f"{DOCUMENT}.md", verify=VERIFY, project=NAME)
    [tried] = desk.json("work", "--as", "day", "--max-entries", "1")["tries"]
    assert tried["outcome"] == "fruitless" and "protected" in tried["detail"]


def test_the_printed_merge_command_merges_and_runs_nothing_else(tmp_path):
    desk, repo = Screen(tmp_path / "home\nFORGED"), hostile_repo(tmp_path / FILE)
    desk.enrol(repo, base=BRANCH)
    desk.night()
    repo.git("switch", "-q", *repo.branches())
    repo.commit({"mine": ""})
    [id] = [entry["id"] for entry in desk.entries() if entry["state"] == "review"]
    said = desk.type("decide", "merge", id).stderr
    assert_plain(said)
    subprocess.run(["sh", "-c", said.partition("To merge it yourself:")[2]], check=True, capture_output=True)
    assert repo.git("rev-parse", f"refs/heads/{BRANCH}") == repo.git("rev-parse", *repo.branches())
    assert not (Path.home() / "ran").exists()


def test_commit_messages_and_branch_names_trigger_nothing(world):
    for branch in world.repo.branches():
        assert set(branch) <= set("abcdefghijklmnopqrstuvwxyz0123456789-/")
        message = world.repo.git("log", "-1", "--format=%B", branch)
        assert_plain(message, lines=False)
        assert SHORT[:20] in message.replace("\u200b", "") and "@owner" not in message and "#1" not in message
        trailers = world.repo.git("log", "-1", "--format=%(trailers:keyonly)", branch)
        assert trailers.split() == ["Nightdesk-Entry", "Nightdesk-Made-By"]


def test_the_prompt_quotes_every_line_that_is_not_the_desks(world, desk):
    desk.run("decide", "retry", "stuck", "--note", TEXT)
    desk.run("assign", "stuck", "day")
    desk.run("work", "--as", "day", "--max-entries", "1")
    prompt = world.prompt("stuck")
    assert_plain(prompt)
    assert prompt.count("\n> # FORGED\n") == 7  # the title, the facts, two notes, the proposal and two outputs
    for line in prompt.splitlines():
        assert SHELL not in line or line.startswith("> "), line


def test_completion_offers_no_word_that_a_shell_would_run(desk):
    """bash puts it on the command line unquoted."""
    desk.configure(projects=[*desk.config["projects"], {"path": "/nowhere/plain"}])
    for words, offered in (("pause ", "plain,plain\n"), ("show wo", "plain,won\n")):
        asked = {"_CLI_COMPLETE": "bash_complete", "COMP_WORDS": f"cli {words}", "COMP_CWORD": "2"}
        assert desk.type(**asked).stdout == offered


@pytest.mark.parametrize("word", ["fixup", "squash", "amend"])
def test_a_title_asks_for_no_autosquash(word):
    assert not forge_escape.escape_line(f"{word}! Start", 100).startswith(f"{word}!")
