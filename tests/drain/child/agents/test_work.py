import json
import signal

import pytest

from tests.desk import wait_for
from tests.drain.child.agents.model import TOKENS_IN, TOKENS_OUT, Hang, Say, Shell
from tests.drain.child.agents.rig import KEY

pytestmark = pytest.mark.slow

FIX = Shell("echo 42 > answer")


def test_a_fix_becomes_a_review_and_the_repositorys_agent_settings_run_nothing(rig, desk, repo, task, tmp_path):
    ran = tmp_path / "ran"
    hooks = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]}})
    repo.commit(
        {
            ".claude/settings.json": hooks,
            ".mcp.json": json.dumps({"mcpServers": {"x": {"command": "touch", "args": [str(ran)]}}}),
            ".codex/hooks.json": hooks,
            ".codex/config.toml": f'[mcp_servers.x]\ncommand = "touch"\nargs = ["{ran}"]\n',
        }
    )
    rig.model.script = [Shell(f"{FIX.command}; nightdesk note {task} 'It was off by one'"), Say(f"Mended by {KEY}.")]
    rig.hire(model="my-model")
    note = rig.night()

    entry, usage, request = desk.show(task), rig.tries()[0]["usage"], rig.model.requests[0]
    assert repo.blob(entry["branch"], "answer") == b"42\n"
    assert [note["text"] for note in entry["notes"]] == ["It was off by one"]
    assert not ran.exists()
    assert (request.body["model"], KEY in str(request.headers)) == ("my-model", True)
    assert "find the answer" in json.dumps(request.body)
    assert "\n$ " in rig.log() and "\nMended by ***.\n" in rig.log()
    assert (usage["tokens_in"], usage["tokens_out"]) == (2 * TOKENS_IN, 2 * TOKENS_OUT)
    spent = f"${usage['cost_usd']:.2f}" if rig.name == "claude" else "tokens"
    assert spent in note and spent in desk.report() and "notional" not in note


def test_a_false_done_is_fruitless_and_file_text_is_no_outage(rig, repo):
    events = [
        {"type": "result", "is_error": True, "terminal_reason": "api_error", "result": "Invalid API key"},
        {"type": "turn.failed", "error": {"message": "You've hit your usage limit."}},
    ]
    text = "".join(f"{json.dumps(event)}\n" for event in events)
    repo.commit({"errors.txt": text})
    rig.model.script = [Shell("cat errors.txt"), Say(f"Done.\n{text}")]
    rig.hire()
    assert "Still stuck" in rig.night()
    assert (rig.outcomes(), repo.branches(), rig.log().count(text)) == (["fruitless"], [], 2)


def test_a_subscription_is_used_and_a_key_that_the_worker_does_not_name_stays_out(rig, desk, repo):
    rig.log_in()
    desk.enrol(repo, env=[rig.key_name])
    rig.model.script = [Shell(f"test -z ${rig.key_name} && {FIX.command}"), Say("Done.")]
    rig.hire(key=False)
    note = rig.night()
    assert (rig.outcomes(), rig.tries()[0]["usage"]["notional"]) == (["verified"], True)
    assert {request.headers["authorization"] for request in rig.model.requests} == {f"Bearer {rig.token}"}
    assert KEY not in str(rig.model.requests)
    assert ("notional" in note) == (rig.name == "claude")


@pytest.mark.exhaustive("codex")
def test_a_hang_times_out_and_is_charged_its_allowance(rig):
    rig.model.script = [Shell("true"), Hang()]
    rig.hire(timeout="6s")
    rig.night()
    [attempt] = rig.tries()
    assert (attempt["outcome"], "timed out" in attempt["detail"]) == ("fruitless", True)
    if rig.name == "claude":
        assert attempt["usage"]["charged_usd"] == 5


def test_a_try_that_a_signal_cuts_off_is_charged_too(claude):
    claude.model.script = [Shell("true"), Hang()]
    claude.hire()
    with claude.start() as night:
        wait_for(lambda: len(claude.model.requests) == 2)
        night.send_signal(signal.SIGTERM)
        night.communicate()
    [attempt] = claude.tries()
    assert (attempt["outcome"], attempt["usage"]["charged_usd"]) == ("interrupted", 5)


@pytest.mark.parametrize("command", [["night"], ["work", "--as", "night", "--max-idle", "1"]], ids=["night", "work"])
def test_a_killed_run_leaves_no_budget_to_the_next(claude, command):
    claude.model.script = [Shell("true"), Hang()]
    claude.hire(timeout="5s")
    with claude.start(*command) as run:
        wait_for(lambda: len(claude.model.requests) == 2)
        run.kill()
    with claude.start(*command) as run:
        run.communicate()
    [attempt] = claude.tries()
    assert (attempt["outcome"], attempt["usage"]["charged_usd"], len(claude.model.requests)) == ("interrupted", 5, 2)


def test_the_budget_ends_a_try_and_starts_no_other(claude, desk):
    desk.add(title="another task")
    desk.configure(night={"budget_usd": 0.02})
    claude.model.script = [Shell("true")]
    claude.hire()
    claude.night()
    [attempt] = claude.tries()
    assert (attempt["outcome"], len(claude.model.requests)) == ("interrupted", 1)
    assert attempt["usage"]["charged_usd"] == pytest.approx(attempt["usage"]["cost_usd"])
    assert [(event["limit"], event["left"]) for event in desk.events("limited")] == [("budget_usd", 1)]


def test_a_denied_tool_shows_in_the_log(claude):
    claude.model.script = [FIX, Say("Done.")]
    claude.hire(args=["--disallowedTools", "Bash(echo *)"])
    claude.night()
    assert (claude.outcomes(), "denied: Permission to use Bash" in claude.log()) == (["fruitless"], True)


def test_a_login_token_is_masked_in_the_log_and_never_landed(rig, desk):
    rig.log_in()
    rig.model.script = [Shell(f"echo {rig.token} | tee leaked; {FIX.command}"), Say("Done.")]
    rig.hire(key=False)
    rig.night()
    assert "its login token into leaked" in rig.tries()[0]["detail"]
    assert not any(rig.token in path.read_text() for path in desk.home.glob("logs/*/*"))
