"""What each real package manager prints for a registry that gives no answer is taken for an outage."""

import os
import socket
import subprocess

import pytest

from drain.locks.outages import raise_if_outage
from drain.results.explain import last_lines
from drain.workspace.errors import StepFailed, Unavailable
from tests.tools import need

FILES = {
    "package.json": '{"dependencies": {"leaf": "1"}}',
    "pyproject.toml": '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["leaf"]\n'
    '[[tool.poetry.source]]\nname = "own"\nurl = "URL"\n',
    "Cargo.toml": '[package]\nname = "a"\nversion = "1.0.0"\n[lib]\npath = "a.rs"\n[dependencies]\nleaf = "1"\n',
    ".cargo/config.toml": '[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+URL/"\n',
    "go.mod": "module a\n",
}
NO_RETRIES = dict.fromkeys(["npm_config_fetch_retries", "UV_HTTP_RETRIES", "CARGO_NET_RETRY"], "0")
NO_EXTRAS = dict.fromkeys(
    ["npm_config_update_notifier", "POETRY_KEYRING_ENABLED", "POETRY_VIRTUALENVS_CREATE"], "false"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "npm view --json leaf",
        "npm install --package-lock-only",
        "pnpm install --lockfile-only",
        "uv lock --no-python-downloads",
        "poetry lock",
        "cargo update",
        "go get example.test/leaf@v1.0.0",
    ],
)
def test_a_refused_connection_is_an_outage(tmp_path, command):
    program = need(command.split()[0])
    env = {"PATH": f"{program.parent}{os.pathsep}{os.defpath}", "HOME": str(tmp_path), "GOSUMDB": "off"}
    (tmp_path / ".cargo").mkdir()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace("URL", url))
        env |= NO_RETRIES | NO_EXTRAS | dict.fromkeys(["npm_config_registry", "UV_DEFAULT_INDEX", "GOPROXY"], url)
        ran = subprocess.run(command.split(), cwd=tmp_path, env=env, capture_output=True, text=True)
    with pytest.raises(Unavailable, match="registry cannot be reached"):
        raise_if_outage(StepFailed("it failed", last_lines(ran.stdout + ran.stderr)), program.name)
