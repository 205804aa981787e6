"""`setup` and `check` with cold caches, and then with warm ones in a sandbox that has no internet.

It uses the real package managers and their registries. Name the ones to run, or a Go clone to time beside its owner's
own run: `python -m benchmarks.caches uv npm ~/code/pflag`.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from drain.results.run import run_suite
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import open_workspace
from fleet.config.settings import Project, Settings
from fleet.home import Home
from fleet.process import network


class Example(NamedTuple):
    """A project with one dependency. `lock` makes its lock file."""

    files: dict[str, str]
    lock: str
    setup: str
    check: str


_PYTHON = {
    "pyproject.toml": '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["six"]\n'
    "[tool.poetry]\npackage-mode = false\n"
}
_IMPORT = "python -c 'import six'"
_REQUIRE = """node -e 'require("ms")'"""
_GO = {"go.mod": "module a\ngo 1.21\n", "a_test.go": 'package a\nimport _ "github.com/spf13/pflag"\n'}
_CARGO = {"Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n[dependencies]\nitoa = "1"\n', "src/lib.rs": ""}


def _node(manager: str = "") -> dict[str, str]:
    pinned = f', "packageManager": "{manager}"' if manager else ""
    return {"package.json": f'{{"name": "a", "dependencies": {{"ms": "2.1.3"}}{pinned}}}'}


EXAMPLES = {
    "uv": Example(_PYTHON, "uv lock", "uv sync --locked", f"uv run --no-sync {_IMPORT}"),
    "pip": Example(_PYTHON, "true", "python3 -m venv .venv && .venv/bin/pip install six", f".venv/bin/{_IMPORT}"),
    "poetry": Example(_PYTHON, "poetry lock", "poetry install -vvv", f"poetry run {_IMPORT}"),
    "npm": Example(_node(), "npm install --no-omit-lockfile-registry-resolved", "npm ci", _REQUIRE),
    "pnpm": Example(_node(), "pnpm install --lockfile-only", "pnpm install --frozen-lockfile", _REQUIRE),
    "yarn-1": Example(_node("yarn@1.22.22"), "corepack yarn", "corepack yarn --frozen-lockfile", _REQUIRE),
    "yarn-4": Example(_node("yarn@4.5.3"), "corepack yarn", "corepack yarn --immutable", f"corepack yarn {_REQUIRE}"),
    "go": Example(_GO, "go mod tidy", "go mod download", "go test ./..."),
    "cargo": Example(_CARGO, "cargo generate-lockfile", "cargo fetch --locked", "cargo test --lib"),
}
_NEEDS_ITS_INDEX = {"pip", "poetry"}  # They ask which files there are, and then take them from the cache.
_DOWNLOAD = re.compile(r"Downloading|GET \S+\.whl ")


def main() -> None:
    for name in sys.argv[1:] or EXAMPLES:
        with tempfile.TemporaryDirectory() as folder:
            home = Home(Path(folder, "home"))
            home.create()
            project = _make(name, Path(folder)) if name in EXAMPLES else _go_clone(Path(name))
            _run(f"{project.name}, cold", home, project, is_online=True)
            for _ in range(1 if name in EXAMPLES else 3):
                _run(f"{project.name}, warm", home, project, is_online=name in _NEEDS_ITS_INDEX)


def _make(name: str, parent: Path) -> Project:
    example = EXAMPLES[name]
    folder = parent / name
    for file, text in (example.files | {".gitignore": "target\nnode_modules\n.venv\n.yarn\n.pnp.*\n"}).items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.invalid commit -qm Start"
    subprocess.run(["/bin/sh", "-c", f"{example.lock} >/dev/null && {commit}"], cwd=folder, check=True)
    return Project(name=name, path=str(folder), setup=example.setup, check=example.check)


def _go_clone(clone: Path) -> Project:
    for _ in range(2):
        with _timed(f"{clone.name}, by hand"):
            subprocess.run(["go", "test", "-count=1", "./..."], cwd=clone, check=False, capture_output=True)
    return Project(name=clone.name, path=os.fspath(clone.resolve()), setup="go mod download", check="go test ./...")


def _run(label: str, home: Home, project: Project, *, is_online: bool) -> None:
    settings = Settings(projects=[project])
    context = RunContext(home, settings)
    base = Base.sync(home, settings, project)
    offline = mock.patch.object(network, "link_command", return_value=network.link_command(None))
    assert project.check and context.sandbox.active
    with nullcontext() if is_online else offline, _timed(label), open_workspace(context, base, "run") as workspace:
        result = run_suite(workspace, "check", project.check, workspace.prepared_checkout(base.commit))
    log = workspace.log.path.read_text()
    downloads = len(_DOWNLOAD.findall(log)) if is_online else "no internet"
    print(f"  {result.ended}; downloads in the log: {downloads}; crates compiled: {log.count('Compiling')}")


@contextmanager
def _timed(label: str) -> Iterator[None]:
    started = time.monotonic()
    cpu_before = _cpu_s()
    yield
    print(f"{label}: {time.monotonic() - started:.1f} s, {_cpu_s() - cpu_before:.1f} s of CPU", flush=True)


def _cpu_s() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


if __name__ == "__main__":
    main()
