import socket
import subprocess
import sys
from contextlib import closing

import pytest

from drain.child.cluster import launch
from tests.desk import is_running, wait_for
from tests.drain.child.cluster.rig import Cluster

pytestmark = pytest.mark.slow

FIX = "echo 42 > answer"


def certificate(path):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "-"]
    made = subprocess.run(["openssl", "req", "-x509", *key, "-subj", "/CN=test"], capture_output=True, check=True)
    path.write_bytes(made.stdout)
    return str(path)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers over TLS. The last tests of this file kill them."""
    folder = tmp_path_factory.mktemp("cluster")
    pem = certificate(folder / "cluster.pem")
    with closing(Cluster(folder, pem)) as cluster:
        cluster.start(2)
        cluster.keys = {"cluster": cluster.address, "cluster_tls": {"ca": pem, "cert": pem}}
        yield cluster


@pytest.fixture
def task(desk, repo, cluster):
    repo.commit({"answer": "41\n", "test.sh": 'test "$(cat answer)" = 42\n'})
    desk.configure(night=cluster.keys)
    return desk.add()


def attempts(desk, id):
    return [(attempt["outcome"], attempt["detail"]) for attempt in desk.show(id)["attempts"]]


def hire_sleeper(desk, pids):
    """Each start adds a line: the child's pid, and that of the Dask worker above its keeper."""
    desk.hire(f"echo $$ $(cut -d' ' -f4 /proc/$PPID/stat) >> {pids}; echo napping; exec sleep 100")


def started(pids):
    return [*map(int, wait_for(lambda: pids.exists() and pids.read_text()).split())]


@pytest.mark.slow
def test_a_watch_and_its_search_run_on_a_worker(desk, repo, cluster):
    repo.commit({"answer": "42\n"})
    desk.enrol(repo, watch="7d", check=f"pwd | grep -q ^{cluster.folder} && grep 42 answer")
    desk.configure(night=cluster.keys)
    assert desk.night().startswith("A quiet night")
    culprit = repo.commit({"answer": "41\n"})
    assert f"first bad commit {culprit[:10]}" in desk.next_night()


def test_the_projects_limit_on_work_holds_on_a_worker(desk, repo, task):
    desk.enrol(repo, limits={"work": "1MiB"})
    desk.hire(f"{FIX}; truncate -s 2M dump")
    desk.night()
    [(outcome, detail)] = attempts(desk, task)
    assert outcome == "fruitless" and "limit of 1 MiB in changed files" in detail


def test_a_fix_made_on_a_worker_is_verified_and_its_outbox_replayed(desk, repo, task, cluster):
    repo.git("tag", "v1.0")
    desk.enrol(repo, setup="git describe --tags && echo $PWD | grep /site$ && echo made > built")
    script = f'test -f built && {FIX}; nightdesk note $NIGHTDESK_ENTRY "in $PWD"; echo "$API_KEY [$FORGE_TOKEN]"'
    desk.hire(script, env=["API_KEY"])
    desk.run("night", API_KEY="a-made-up-key", FORGE_TOKEN="a-made-up-token")
    entry = desk.show(task)
    assert attempts(desk, task) == [("verified", "the contract holds")]
    assert repo.git("diff", "--name-only", "main", entry["branch"]).split() == ["answer"]
    assert f"in {cluster.folder}" in str(entry["notes"])
    assert "*** []" in next(desk.home.glob("logs/*/*.log")).read_text()


def test_work_from_a_worker_is_judged_test_by_test(desk, repo, cluster):
    test = "import unittest, rate\nclass T(unittest.TestCase):\n    def test_rate(self): assert rate.RATE == 2\n"
    repo.commit({".gitignore": "__pycache__\n", "rate.py": "RATE = 1\n", "test_rate.py": test})
    desk.configure(night=cluster.keys)
    id = desk.add(verify=f"{sys.executable} -m unittest")
    desk.hire('echo "RATE = 2" > rate.py; nightdesk note $NIGHTDESK_ENTRY "in $PWD"')
    desk.night()
    entry = desk.show(id)
    assert (entry["state"], entry["attempts"][0]["tests"]["fixed"]) == ("review", ["test_rate.T.test_rate"])
    assert f"in {cluster.folder}" in str(entry["notes"])


def test_work_that_holds_a_key_stays_on_the_worker(desk, task):
    desk.hire(f"{FIX}; echo $API_KEY > kept", env=["API_KEY"])
    desk.run("night", API_KEY="a-made-up-key")
    assert attempts(desk, task) == [("fruitless", "it exited 0 and it wrote the value of API_KEY into kept")]


def test_waiting_for_a_slot_uses_none_of_the_timeout(desk, task, cluster):
    ids = [task, desk.add(title="second"), desk.add(title="third")]
    desk.configure(night={**cluster.keys, "parallel": 3})
    desk.hire(f"sleep 1.2; {FIX}", timeout="2s")
    desk.night()
    assert [desk.show(id)["state"] for id in ids] == ["review"] * 3


def test_a_signal_cancels_the_child_and_its_log_comes_back(desk, task, tmp_path):
    hire_sleeper(desk, tmp_path / "pids")
    with desk.start("night") as night:
        child, _ = started(tmp_path / "pids")
        night.terminate()
        night.communicate(timeout=30)
    assert not is_running(child)
    assert attempts(desk, task) == [("interrupted", "the night was stopped by SIGTERM")]
    assert "\nnapping\n" in next(desk.home.glob("logs/*/*.log")).read_text()


def test_a_certificate_of_another_authority_is_an_outage(desk, task, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "WAIT_S", 0.5)
    other = certificate(tmp_path / "other.pem")
    desk.configure(night={**cluster.keys, "cluster_tls": {"ca": other, "cert": other}})
    desk.hire(FIX)
    desk.night()
    [(outcome, detail)] = attempts(desk, task)
    assert outcome == "outage" and "CERTIFICATE_VERIFY_FAILED" in detail


def test_a_scheduler_that_does_not_answer_is_an_outage(desk, task, monkeypatch):
    monkeypatch.setattr(launch, "WAIT_S", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        desk.configure(night={"cluster": f"tcp://127.0.0.1:{deaf.getsockname()[1]}"})
        desk.hire(FIX)
        assert "cannot be used" in desk.night()
    assert [outcome for outcome, _ in attempts(desk, task)] == ["outage"]


def test_without_dask_the_note_says_what_to_install(desk, task, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    desk.hire(FIX)
    assert "nightdesk[cluster]" in desk.night()


def test_a_killed_worker_is_an_outage_and_its_child_is_gone_and_not_started_again(desk, task, cluster, tmp_path):
    hire_sleeper(desk, pids := tmp_path / "pids")
    with desk.start("night") as night:
        child, worker = started(pids)
        next(process for process in cluster.processes if process.pid == worker).kill()
        note, _ = night.communicate(timeout=30)
    wait_for(lambda: not is_running(child), 5)
    [(outcome, detail)] = attempts(desk, task)
    assert outcome == "outage" and "lost its worker" in detail and "lost its worker" in note
    assert (started(pids), desk.show(task)["fruitless"]) == ([child, worker], 0)


def test_a_scheduler_without_workers_is_an_outage(desk, task, cluster, monkeypatch):
    monkeypatch.setattr(launch, "WAIT_S", 0.9)
    for worker in cluster.processes[1:]:
        worker.kill()
        worker.wait()
    desk.hire(FIX)
    assert "has no worker" in desk.night()
    assert [outcome for outcome, _ in attempts(desk, task)] == ["outage"]
