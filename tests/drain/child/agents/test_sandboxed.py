import json

from drain.child.agents.interface import AgentOptions
from drain.child.agents.run import AgentRun
from fleet.config.settings import Worker
from fleet.process.log import Log
from fleet.process.runner import Job
from fleet.secrets.mask import Mask
from tests.drain.child.agents.model import Say, Shell
from tests.drain.child.agents.rig import jwt
from tests.tools import need


def test_in_the_sandbox_an_agent_fixes_with_its_login_and_plants_nothing_beside_it(rig, desk, repo, task):
    need("bwrap")
    desk.configure(sandbox="required")
    login = rig.log_in()
    (login.parent / "history").write_text("said by day")
    pry = Shell(f"cat {login.parent}/history; touch {login.parent}/planted")
    rig.model.script = [pry, Shell(f"nightdesk note {task} Hi && echo 42 > answer"), Say("Done.")]
    rig.hire(key=False)
    rig.night()
    entry = desk.show(task)
    assert (repo.blob(entry["branch"], "answer"), entry["notes"][0]["text"]) == (b"42\n", "Hi")
    assert sorted(path.name for path in login.parent.iterdir()) == sorted(["history", login.name])
    assert "said by day" not in rig.log()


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
    login.write_text("{}")
    job = Job([], tmp_path, {"CLAUDE_CONFIG_DIR": str(tmp_path), "ANTHROPIC_API_KEY": "made-up"}, 1)
    for names, writes in (([], [login]), (["ANTHROPIC_API_KEY"], [])):
        terms = AgentOptions(Worker(agent="claude", env=names), 1, True, tmp_path)
        dressed = AgentRun("night", terms, Log(tmp_path / "log", Mask([]))).prepare(job)
        assert [*dressed.reads, *dressed.writes] == writes
