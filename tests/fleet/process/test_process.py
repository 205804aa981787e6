from fleet.process import log, runner
from fleet.process.log import Log
from fleet.secrets.mask import Mask
from fleet.secrets.values import Secret
from tests.desk import is_running


def run(tmp_path, script, secrets=(), timeout_s=30):
    job = runner.Job(["sh", "-c", script], tmp_path, runner.environment([]), timeout_s, b"in")
    return runner.run(job, Log(tmp_path / "log", Mask(Secret(value, "a key") for value in secrets)), lambda: False)


def test_the_status_and_both_streams_come_back(tmp_path):
    ended = run(tmp_path, "cat; echo; sleep 0.1; printf '\\033[31mbad\\033[0m\\n' >&2; exit 7")
    assert ended.with_last_line() == "exited 7: bad"
    assert (tmp_path / "log").read_text().startswith("in\n")


def test_a_daemon_does_not_outlive_a_program_that_exits(tmp_path):
    assert run(tmp_path, "(setsid env -i sleep 300 & echo $! > pid)").ok
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_a_program_that_ignores_term_is_killed(tmp_path):
    assert run(tmp_path, "trap '' TERM; echo $$ > pid; sleep 300", timeout_s=0.5).how == "timeout"
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_endless_output_keeps_its_start_and_its_end(tmp_path):
    run(tmp_path, "echo first; head -c 20000000 /dev/zero; echo last")
    kept = (tmp_path / "log").read_bytes()
    assert kept.startswith(b"first") and kept.endswith(b"last\n") and b"bytes left out" in kept
    assert len(kept) < log.HEAD_BYTES + log.TAIL_BYTES + 100


def test_a_secret_that_arrives_in_two_pieces_is_masked(tmp_path):
    run(tmp_path, "printf 'key sk-12'; sleep 0.2; printf '345678 end'", ["sk-12345678"])
    assert (tmp_path / "log").read_text() == "key *** end\n"
