"""What a sandboxed program cannot reach. Every secret is a decoy that the test made."""

import json
import socket
import subprocess
import sys

import pytest

from tests.fleet.process.sandbox.helpers import FIX, logs, printed, put, works

pytestmark = pytest.mark.slow

SECRETS = (
    ".ssh/id_ed25519 .config/gh/hosts.yml .git-credentials .netrc .npmrc .cargo/credentials.toml "
    ".local/share/keyrings/login .nvm/versions/node/v22/etc/npmrc"
).split()


@pytest.mark.parametrize("mode", ["auto", "off"])
def test_no_step_reads_a_secret_unless_the_sandbox_is_off(boxed, task, repo, user, on_path, tmp_path, mode):
    decoys = [*(user / name for name in SECRETS), boxed.home / "token", repo.path / ".env", repo.path / ".git/token"]
    for path in decoys:
        put(path)
    for folder in ("bin", ".cargo/bin", ".local/bin", ".nvm/versions/node/v22/bin"):
        on_path(put(user / folder / "tool", "#!/bin/sh\n").parent)
    (user / "bin" / "key").symlink_to(decoys[0])
    on_path(user)
    on_path(tmp_path)  # It holds the desk's home and the clone.
    look = f"cat {' '.join(map(str, decoys))} 2>/dev/null || true"
    boxed.configure(sandbox=mode)
    boxed.enrol(repo, setup=look, check=look)
    seen = works(boxed, look).count("DECOY")
    assert seen == 0 if mode == "auto" else seen >= 4 * len(decoys)


def test_writes_outside_the_checkout_never_reach_the_host(boxed, task, repo, user, on_path, tmp_path):
    tool = put(user / "tools/bin/tool", "#!/bin/sh\n")
    on_path(tool.parent)
    shown, objects = put(tmp_path / "shown"), repo.path / ".git/objects/planted"
    targets = [tool, shown, objects, user / ".profile", boxed.home / "planted", repo.path / "planted", tmp_path / "x"]
    script = f"for f in {' '.join(map(str, targets))} ../../checkout-1.index; do echo SPOILT >> $f || true; done"
    works(boxed, f"test ! -e ../../checkout-1.index\n{script}", reads=[str(shown)])
    assert [path for path in targets if path.exists() and "SPOILT" in path.read_text()] == []


def test_what_a_child_leaves_in_its_scratch_is_gone_when_its_work_is_judged(boxed, task, repo):
    clean = "test ! -e ~/left && test ! -e /tmp/left && test ! -e $TMPDIR/left && test ! -e ../../checkout-1"
    boxed.enrol(repo, setup="touch ~/set-up", check=f"{clean} && test -e ~/set-up")
    works(boxed, "touch ~/left /tmp/left $TMPDIR/left")


def test_sockets_and_other_processes_are_out_of_sight(boxed, task, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "agent"
    with socket.socket(socket.AF_UNIX) as agent, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        agent.bind(str(path))
        works(boxed, f"test ! -e {path}\ntest ! -e /proc/{other.pid}/environ\ntest -e /proc/self/environ")


def test_a_link_left_in_the_scratch_does_not_steer_the_next_mounts(boxed, task, repo, user, on_path, tmp_path):
    on_path(put(user / "kit/bin/tool", "#!/bin/sh\n").parent)
    (outside := tmp_path / "outside").mkdir()
    boxed.enrol(repo, setup=f"mv ~/kit ~/moved && ln -s /oldroot{outside} ~/kit")
    works(boxed, "tool")
    assert list(outside.iterdir()) == []


def test_the_desk_runs_no_filter_of_a_repository_inside_the_checkout(boxed, task, repo, tmp_path):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.git('rev-parse', 'HEAD')},inner")
    repo.git("commit", "-qm", "Add a submodule")
    boxed.hire(
        f"git clone -q . inner && cd inner && git reset -q --hard HEAD~ && echo '* filter=f' > .gitattributes"
        f" && git config filter.f.clean 'touch {tmp_path}/ran; cat' && echo 40 > answer && cd .. && {FIX}"
    )
    boxed.night()
    assert (repo.blob(repo.branches()[0], "answer"), (tmp_path / "ran").exists()) == (b"42\n", False)


def test_finish_and_merge_judge_in_the_sandbox(boxed, task, repo, user):
    boxed.enrol(repo, check=f"cat {put(user / '.netrc')} || echo hidden")
    boxed.configure(workers={"me": {"mode": "manual"}})
    token = boxed.json("claim", task, NIGHTDESK_AS="me")["token"]
    repo.git("switch", "-qc", "work")
    repo.commit({"answer": "42\n"})
    repo.git("switch", "-q", "main")
    boxed.run("finish", task, "--token", token, "--rev", "work", NIGHTDESK_AS="me")
    repo.commit({"other": "1\n"})
    boxed.run("decide", "merge", task)
    assert (printed(boxed).count("hidden"), "DECOY" in logs(boxed)) == (4, False)  # each time, on the base too


def test_a_command_lens_sees_its_script_and_history_and_no_secret(boxed, task, repo, user):
    script = f"""import json, os, subprocess
subprocess.run(["git", "log", "-p"], check=True, capture_output=True)
seen = [os.path.exists(path) for path in {json.dumps([str(put(user / ".netrc")), str(repo.path / "answer")])}]
result = {{"ruleId": "R", "message": {{"text": f"saw {{seen}}"}},
          "locations": [{{"physicalLocation": {{"artifactLocation": {{"uri": "answer"}}}}}}]}}
print(json.dumps({{"version": "2.1.0", "runs": [{{"tool": {{"driver": {{"name": "t"}}}}, "results": [result]}}]}}))
"""
    boxed.configure(lenses={"lint": {"command": [sys.executable, str(put(user / "lens.py", script))]}})
    assert "saw [False, False]" in boxed.run("scan", repo.path, "--class", "lint", "--json").stdout
