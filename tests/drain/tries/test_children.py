import pytest

from tests.desk import is_running

pytestmark = pytest.mark.slow

FIX = "echo 42 > answer"
BLUFF = "echo 'All is well now.' >> README.md; git commit -qam 'Fix it'; echo done"


def outcomes(desk, id):
    return [attempt["outcome"] for attempt in desk.show(id)["attempts"]]


@pytest.mark.parametrize("script", [FIX, f"{FIX}; git commit -qam Fix", f"{FIX}; exit 7", f"{FIX}; rm -rf .git"])
def test_work_that_meets_the_contract_becomes_a_branch_whatever_the_child_says(desk, repo, task, script):
    desk.hire(script)
    assert "site: find the answer" in desk.night()
    entry = desk.show(task)
    assert (entry["state"], outcomes(desk, task)) == ("review", ["verified"])
    assert repo.blob(entry["branch"], "answer") == b"42\n"
    assert "No check ran" in entry["result"]


def test_a_bluffing_child_is_fruitless_until_the_owner_is_asked(desk, repo, task, tmp_path):
    runs = tmp_path / "runs"
    desk.hire(f"echo >> {runs}; {BLUFF}")
    assert "Still stuck: site, find the answer, 1st night." in desk.night()
    desk.night()
    assert (desk.show(task)["fruitless"], len(runs.read_text())) == (1, 1)
    assert "2nd night" in desk.next_night()
    assert desk.show(task)["needs"] is None

    assert "Needs you" in desk.next_night()
    desk.next_night()
    entry = desk.show(task)
    assert (entry["needs"], entry["reason"], entry["fruitless"], len(runs.read_text())) == ("owner", "fruitless", 3, 3)
    assert repo.branches() == []

    desk.run("decide", "retry", task)
    assert desk.show(task)["fruitless"] == 0
    desk.night()
    entry = desk.show(task)
    assert (entry["needs"], entry["fruitless"], len(runs.read_text())) == (None, 1, 4)


def test_claiming_and_releasing_resets_no_count(desk, task):
    desk.hire(BLUFF)
    desk.night()
    desk.run("release", task, "--token", desk.json("claim", task, "--as", "bot")["token"])
    desk.next_night()
    assert desk.show(task)["fruitless"] == 2


def test_an_entry_that_is_not_safe_to_retry_goes_to_the_owner_at_once(desk, task):
    desk.run("edit", task, "--no-retry")
    desk.hire(BLUFF)
    desk.night()
    assert desk.show(task)["reason"] == "unsafe"


def test_escalating_a_proposal_is_refused_and_the_childs_other_writes_stand(desk, task):
    desk.hire(
        "nightdesk add --proposal --id idea --title 'Use a database' && nightdesk escalate idea 'Decide now' && "
        f"nightdesk note idea 'It would help' && nightdesk propose $NIGHTDESK_ENTRY 'Write 42' && {FIX}"
    )
    note = desk.night()
    idea, entry = desk.show("idea"), desk.show(task)
    assert (idea["kind"], idea["needs"], idea["project"]) == ("proposal", None, "site")
    assert [(n["by"], n["text"]) for n in idea["notes"]] == [("script", "It would help")]
    assert (entry["proposal"], entry["state"]) == ("Write 42", "review")
    assert "a proposal is never escalated" in note.partition("Needs you")[2]


def test_a_childs_escalation_ends_the_try_as_the_owners(desk, task):
    desk.hire("nightdesk escalate $NIGHTDESK_ENTRY 'Which answer?'; nightdesk note $NIGHTDESK_ENTRY 'I asked'")
    desk.night()
    entry = desk.show(task)
    assert (entry["needs"], entry["why"], entry["fruitless"]) == ("owner", "Which answer?", 0)
    assert (outcomes(desk, task), len(entry["notes"])) == (["escalated"], 1)


def test_a_child_has_no_other_verb_and_no_other_entry(desk, task):
    other = desk.add("--proposal")
    desk.hire(f"nightdesk decide done {task}; nightdesk note {other} mine; echo '{{torn' >> $NIGHTDESK_OUTBOX")
    desk.night()
    assert (desk.show(task)["state"], desk.show(other)["notes"]) == ("pending", [])
    assert [(event["actor"], event["verb"]) for event in desk.events("refused")] == [
        ("child:script", verb) for verb in ("decide", "note", "write")
    ]


def test_an_outbox_past_its_limit_is_refused_from_there_on(desk, task):
    desk.hire(f"""yes '{{"verb":"note","id":"{task}","text":"x"}}' | head -n 150 > $NIGHTDESK_OUTBOX""")
    assert "limit of 100 lines" in desk.night()
    assert len(desk.show(task)["notes"]) == 100


def test_a_child_gets_the_prompt_and_only_the_named_variables(desk, task, tmp_path):
    desk.run("note", task, "Think of {{ Deep }} Thought")
    desk.hire(f"cat > {tmp_path}/prompt; env > {tmp_path}/env; echo key=$FIX_TOKEN", env=["FIX_TOKEN"])
    desk.run("night", FIX_TOKEN="named-secret", GITHUB_TOKEN="other-secret")
    prompt, env = (tmp_path / "prompt").read_text(), (tmp_path / "env").read_text()
    assert all(part in prompt for part in ("> find the answer", "> sh test.sh", "> Think of {{ Deep }} Thought"))
    assert "FIX_TOKEN=named-secret" in env and f"NIGHTDESK_ENTRY={task}" in env
    assert "other-secret" not in env and "NIGHTDESK_HOME" not in env
    assert "key=***" in next(desk.home.glob("logs/*/*.log")).read_text()


def test_the_prompt_can_be_overridden_and_a_broken_one_is_an_outage(desk, task, tmp_path):
    (desk.home / "templates").mkdir()
    (desk.home / "templates/prompt.txt.j2").write_text("{{ nonsense }}")
    desk.hire(f"cat > {tmp_path}/prompt")
    assert "prompt.txt.j2" in desk.night()
    (desk.home / "templates/prompt.txt.j2").write_text("Do {{ entry.title }}")
    desk.night()
    assert (tmp_path / "prompt").read_text() == "Do find the answer"


def test_a_timeout_ends_the_whole_tree_and_is_fruitless(desk, task, tmp_path):
    pids = tmp_path / "pids"
    desk.hire(f"setsid env -i sleep 300 & echo $! $$ > {pids}; sleep 300", timeout="1s")
    desk.night()
    assert not any(is_running(int(pid)) for pid in pids.read_text().split())
    assert "timed out after 1s" in desk.show(task)["attempts"][0]["detail"]
    assert desk.show(task)["fruitless"] == 1
    assert list(desk.home.glob("work/tries/*")) == []


def test_a_missing_program_is_one_outage_and_another_worker_takes_over(desk, task):
    second = desk.add()
    desk.configure(workers={"gone": {"command": ["/no/such/program"]}})
    desk.hire(FIX)
    assert "/no/such/program" in desk.night()
    assert (outcomes(desk, task), outcomes(desk, second)) == (["outage", "verified"], ["verified"])


@pytest.mark.parametrize("keys", [{"setup": "echo no network; exit 1"}, {"check": "echo no network; exit 127"}])
def test_a_project_that_is_broken_on_its_base_counts_against_no_entry(desk, repo, task, keys):
    second = desk.add()
    desk.enrol(repo, **keys)
    desk.hire(FIX)
    assert desk.night().count("no network") == 1
    assert (outcomes(desk, task), outcomes(desk, second), desk.show(task)["fruitless"]) == (["outage"], [], 0)


def test_a_task_can_turn_a_red_check_green(desk, repo, task):
    desk.enrol(repo, check="sh test.sh")
    desk.hire(FIX)
    desk.night()
    assert "check passes" in desk.show(task)["result"]


def test_what_setup_leaves_behind_is_not_committed(desk, repo, task):
    desk.enrol(repo, setup="mkdir deps && date +%N > deps/lib && echo built >> README.md")
    desk.hire(FIX)
    desk.night()
    assert repo.git("diff", "--name-only", "main", *repo.branches()) == "answer"


def test_a_verify_that_is_green_before_any_work_goes_to_the_owner(desk, repo, task, tmp_path):
    repo.commit({"answer": "42"})
    desk.hire(f"touch {tmp_path}/ran")
    desk.night()
    assert desk.show(task)["reason"] == "green"
    assert not (tmp_path / "ran").exists()


def test_a_verify_that_was_red_and_is_now_green_is_done(desk, repo, task):
    desk.hire(BLUFF)
    desk.night()
    repo.commit({"answer": "42"})
    assert "Handled" in desk.next_night()
    assert desk.show(task)["state"] == "done"


def test_a_check_only_entry_waits_for_the_merge_and_needs_no_child(desk, task):
    last = desk.add("--check-only", "--after", task)
    desk.hire(FIX)
    desk.night()
    assert outcomes(desk, last) == []
    desk.run("decide", "merge", task)
    desk.configure(workers={})
    desk.next_night()
    assert desk.show(last)["state"] == "done"


def test_max_tries_holds_across_the_runs_of_a_night(desk, task):
    second = desk.add()
    desk.hire(BLUFF)
    desk.configure(night={"max_tries": 1})
    desk.night()
    desk.night()
    assert (outcomes(desk, task), outcomes(desk, second)) == (["fruitless"], [])
    assert {event["limit"] for event in desk.events("limited")} == {"max_tries"}


def test_the_end_of_the_night_interrupts_a_try(desk, task):
    desk.add()
    desk.hire("sleep 300")
    desk.configure(night={"max_duration": "3s"})
    desk.night()
    assert (outcomes(desk, task), desk.show(task)["fruitless"]) == (["interrupted"], 0)
    assert [(event["limit"], event["left"]) for event in desk.events("limited")] == [("max_duration", 1)]
