"""The system's settings that are closed to other users. A folder on PATH stands in for /etc."""

from fleet.config.settings import Settings
from fleet.process import runner, system_secrets
from fleet.process.log import Log
from fleet.process.sandbox import Sandbox
from fleet.secrets.mask import Mask
from tests.fleet.process.sandbox.helpers import put


def test_what_other_users_cannot_read_is_hidden_unless_reads_names_it(boxed, on_path, tmp_path, monkeypatch):
    etc = tmp_path / "etc"
    files = [put(etc / name, f"<{name}>\n") for name in ("open", "key", "vpn/key", "granted")]
    modes = {"open": 0o644, "key": 0o640, "vpn": 0o700, "granted": 0o600}
    for name, mode in modes.items():
        (etc / name).chmod(mode)
    on_path(etc)
    monkeypatch.setattr(system_secrets, "SETTINGS_FOLDER", etc)
    job = runner.Job(["cat", *map(str, files)], etc, runner.environment([]), 30, reads=[etc / "granted"])
    sandbox = Sandbox(Settings(projects=[]), boxed.home)
    ended = sandbox.run(job, tmp_path / "scratch", Log(tmp_path / "log", Mask([])), lambda: False)
    assert [line for line in ended.tail.splitlines() if line.startswith("<")] == ["<open>", "<granted>"]
