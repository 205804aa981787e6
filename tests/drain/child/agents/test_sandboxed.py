import json
import tempfile
from pathlib import Path

import pytest

from drain.child.agents.interface import AgentOptions
from drain.child.agents.run import AgentRun
from fleet.config.settings import Worker
from fleet.process.log import Log
from fleet.process.runner import Job
from fleet.secrets.mask import Mask
from tests.drain.child.agents.model import Say, Shell
from tests.drain.child.agents.rig import jwt
from tests.tools import need

pytestmark = pytest.mark.slow


def test_in_the_sandbox_an_agent_fixes_with_its_login_and_plants_nothing_beside_it(rig, desk, repo, task):
    need("bwrap")
    desk.configure(sandbox="required")
    login = rig.log_in()
    (login.parent / "history").write_text("said by day")
    original = login.read_text()
    pry = Shell(f"cat {login.parent}/history; touch {login.parent}/planted")
    rig.model.script = [pry, Shell(f"nightdesk note {task} Hi && echo 42 > answer"), Say("Done.")]
    rig.hire(key=False)
    rig.night()
    entry = desk.show(task)
    assert (repo.blob(entry["branch"], "answer"), entry["notes"][0]["text"]) == (b"42\n", "Hi")
    assert sorted(path.name for path in login.parent.iterdir()) == sorted(["history", login.name])
    assert "said by day" not in rig.log()
    assert login.read_text() == original


def test_claude_works_without_seeing_the_other_logins_in_its_file(claude, desk, repo, task):
    need("bwrap")
    desk.configure(sandbox="auto")
    login = claude.log_in()
    original = json.dumps(json.loads(login.read_text()) | {"mcpOAuth": {"tracker": {"accessToken": "made-up"}}})
    login.write_text(original)
    look = f"cat {login} $CLAUDE_CONFIG_DIR/{login.name}"
    claude.model.script = [Shell(f"{look} | grep -c mcpOAuth > seen; echo 42 > answer"), Say("Done.")]
    claude.hire(key=False)
    claude.night()
    assert repo.blob(desk.show(task)["branch"], "seen") == b"0\n"
    assert login.read_text() == original


def test_a_try_can_renew_the_login_of_claude_but_not_spoil_it(tmp_path):
    login = tmp_path / ".credentials.json"
    old, new = ({"claudeAiOauth": {"accessToken": token}} for token in ("old", "new"))
    others = {"mcpOAuth": {"tracker": "made-up"}}

    def after_a_try(before, written):
        login.write_text(json.dumps(before))
        scratch = Path(tempfile.mkdtemp(dir=tmp_path), "scratch")
        options = AgentOptions(Worker(agent="claude"), 1, True, scratch)
        run = AgentRun("night", options, Log(tmp_path / "log", Mask([])))
        job = run.prepare(Job([], tmp_path, {"CLAUDE_CONFIG_DIR": str(tmp_path)}, 1))
        Path(job.env["CLAUDE_CONFIG_DIR"], login.name).write_text(written)
        run.save_refreshed_login()
        return json.loads(login.read_text())

    assert after_a_try(old, json.dumps(new)) == new
    assert after_a_try(old, "") == old
    assert after_a_try(old | others, json.dumps(new)) == new | others
    assert after_a_try(old | others, "{}") == old | others


def test_tokens_that_codex_refreshes_in_the_sandbox_are_kept_and_nothing_else(codex, desk):
    need("bwrap")
    desk.configure(sandbox="required")
    codex.token, fresh = jwt(1000), codex.token
    login = codex.log_in()
    codex.model.fresh_tokens = {"id_token": fresh, "access_token": fresh, "refresh_token": "made-up-anew"}
    codex.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{codex.model.url}/oauth/token"
    plant = """sed -i '1s/{/{"planted": 1,/' $CODEX_HOME/auth.json && touch $CODEX_HOME/hooks.json"""
    codex.model.script = [Shell(f"{plant} && echo 42 > answer"), Say("Done.")]
    codex.hire(key=False)
    codex.night()
    kept = json.loads(login.read_text())
    assert (codex.outcomes(), kept["tokens"]["refresh_token"]) == (["verified"], "made-up-anew")
    assert (set(kept), list(login.parent.iterdir())) == ({"tokens", "last_refresh"}, [login])


def test_claude_is_given_its_login_file_alone_and_only_without_a_key(tmp_path):
    login = tmp_path / ".credentials.json"
    login.write_text('{"claudeAiOauth": {"accessToken": "made-up"}}')
    job = Job([], tmp_path, {"CLAUDE_CONFIG_DIR": str(tmp_path), "ANTHROPIC_API_KEY": "made-up"}, 1)
    for names, writes in (([], [login]), (["ANTHROPIC_API_KEY"], [])):
        terms = AgentOptions(Worker(agent="claude", env=names), 1, True, tmp_path)
        dressed = AgentRun("night", terms, Log(tmp_path / "log", Mask([]))).prepare(job)
        assert [*dressed.reads, *dressed.writes] == writes
