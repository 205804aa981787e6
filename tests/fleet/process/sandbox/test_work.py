"""What must work in the sandbox with no configuration, and how a job ends there."""

import sys
import venv

import psutil
import pytest

from tests.desk import wait_for
from tests.fleet.process.sandbox.helpers import FIX, logs, printed, put, works
from tests.lenses.advisory import test_repairs as advisories
from tests.lenses.advisory.osv import serve

pytestmark = pytest.mark.slow

registry, lock_with = advisories.registry, advisories.lock_with


def test_a_child_has_git_the_network_and_the_desk(boxed, task, tmp_path):
    put(tmp_path / "served" / "page", "from the network\n")
    with serve(tmp_path / "served") as (url, _):
        address = f"{url.replace('127.0.0.1', 'localhost')}/page"
        fetch = f"import urllib.request as r; print(r.urlopen('{address}').read().decode())"
        script = f'git show HEAD:answer\ngit commit -q --allow-empty -m x\n{sys.executable} -c "{fetch}"'
        said = works(boxed, f"{script}\nnightdesk note {task} 'a word from inside'", ports=[int(url.split(":")[2])])
    assert {"41", "from the network"} <= set(said)
    assert "a word from inside" in boxed.run("show", task).stdout
    assert "Sandbox: bubblewrap." in boxed.report()


def test_toolchains_under_home_and_in_the_clone_run(boxed, task, repo, user, on_path):
    put(user / ".pyenv/versions/3/bin/snake", "#!/bin/sh\necho pyenv\n")
    put(user / ".pyenv/shims/snake", '#!/bin/sh\nexec "$HOME/.pyenv/versions/3/bin/snake"\n')
    put(user / ".rustup/toolchains/stable/bin/crab", "#!/bin/sh\necho rustup\n")
    put(user / ".cargo/bin/crab", '#!/bin/sh\nexec "$HOME/.rustup/toolchains/stable/bin/crab"\n')
    put(user / "npm/node_modules/other/word", "npm\n")
    script = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../other/word"\n'
    pipx = user / ".local/share/pipx/venvs/app"
    venv.create(pipx, symlinks=True)
    put(next(pipx.glob("lib/*/site-packages")) / "app.py", "print('pipx')\n")
    (user / ".local/bin").mkdir()
    (user / ".local/bin/cli").symlink_to(put(user / "npm/node_modules/cli/main.js", script))
    (user / ".local/bin/app").symlink_to(put(pipx / "bin/app", f"#!{pipx}/bin/python\nimport app\n"))
    venv.create(repo.path / ".venv", symlinks=True)
    put(repo.path / ".venv/bin/own", f"#!{repo.path}/.venv/bin/python\nprint('venv')\n")
    (user / "linked").symlink_to(".cargo")
    for folder in (user / ".pyenv/shims", user / "linked/bin", user / ".local/bin", repo.path / ".venv/bin"):
        on_path(folder)
    assert works(boxed, "snake\ncrab\ncli\napp\nown") == ["pyenv", "rustup", "npm", "pipx", "venv"]


def test_a_workers_program_and_the_files_that_it_names_are_there(boxed, task, repo, user):
    program = put(user / "fix.sh", f'#!/bin/sh\ncat "${{1#*=}}" ~/beside\n{FIX}\n')
    put(user / "beside")
    boxed.configure(workers={"w": {"command": [str(program), f"--rules={put(user / 'rules', 'a rule' + chr(10))}"]}})
    boxed.night()
    assert (len(repo.branches()), "a rule" in printed(boxed), "DECOY" in printed(boxed)) == (1, True, False)


def test_a_projects_paths_are_for_all_and_a_workers_for_its_child(boxed, task, repo, user):
    put(user / "data", "data\n")
    put(user / "login/state", "old\n")
    check = "cat ~/data && touch ~/cache/built && test ! -e ~/login && test ! -e ~/own"
    boxed.enrol(repo, reads=["~/data"], writes=["~/cache"], check=check)
    script = "cat ~/data ~/own\necho new > ~/login/state"
    said = works(boxed, script, reads=[str(put(user / "own", "own\n"))], writes=["~/login"])
    assert said == ["data", "data", "own", "data"]
    assert ((user / "login/state").read_text(), (user / "cache/built").exists()) == ("new\n", True)


@pytest.mark.parametrize(("script", "words"), [("exit 127", "exited 127"), ("kill -9 $$", "was killed by signal 9")])
def test_how_a_child_ended_comes_through(boxed, task, script, words):
    boxed.hire(script)
    boxed.night()
    assert f"it {words}, and nothing was changed" in boxed.report()


def test_a_missing_program_is_an_outage(boxed, task):
    boxed.configure(workers={"w": {"command": ["no-such-program"]}})
    boxed.night()
    [outage] = boxed.events("outage")
    assert (outage["worker"], "no-such-program: No such file" in outage["reason"]) == ("w", True)


@pytest.mark.parametrize("by", ["timeout", "signal"])
def test_a_setsid_grandchild_gets_a_term_and_ends(boxed, task, tmp_path, by):
    script = put(tmp_path / "linger", "#!/bin/sh\ntrap 'echo termed; exit' TERM\necho up\nsleep 60 & wait\n")
    boxed.hire(f"setsid {script} & sleep 60", timeout="2s" if by == "timeout" else "1m", reads=[str(script)])
    with boxed.start("night") as night:
        wait_for(lambda: any(str(script) == p.info["cmdline"][-1] for p in _family(night)))
        tree = _family(night)
        if by == "signal":
            night.terminate()
        night.communicate(timeout=30)
    assert "termed" in printed(boxed), logs(boxed)
    assert [process for process in tree if process.is_running()] == []


def _family(night):
    pids = {child.pid for child in psutil.Process(night.pid).children(recursive=True)}
    return [process for process in psutil.process_iter(["cmdline"]) if process.pid in pids and process.info["cmdline"]]


def test_an_advisory_repair_runs(boxed, repo, registry, lock_with, monkeypatch):
    advisories.uv_project(registry, lock_with, monkeypatch, '"stem"')
    assert 'name = "leaf"\nversion = "1.2.0"' in advisories.repaired(boxed, repo)["api/uv.lock"]
    assert "Sandbox: bubblewrap." in boxed.report()
