import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.drain.chores.recipes import registries
from tests.drain.chores.recipes.registries import FIRST, LATER, NAMES
from tests.lenses.advisory.osv import serve
from tests.tools import BIN, need

PYPROJECT = '[project]\nname = "site"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = {}\n'


def _python(names):
    return PYPROJECT.format(json.dumps([f"{name}>=1" for name in names]))


def _node(names):
    manifest = {"name": "site", "engines": {"node": ">=16"}, "dependencies": dict.fromkeys(names, ">=1")}
    return {"package.json": json.dumps(manifest, indent=2), ".gitignore": "node_modules\n"}


def _files(manager, names, url):
    """A project that takes any version of these packages."""
    if manager in ("npm", "pnpm", "yarn"):
        return _node(names)
    if manager == "poetry":
        source = f'[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "own"\nurl = "{url}"\n'
        return {"pyproject.toml": _python(names) + source}
    if manager == "go":
        return {"main.go": "package main\n\n" + "".join(f'import _ "example.test/{name}"\n' for name in names)}
    if manager == "cargo":
        needs = "".join(f'{name} = ">=1"\n' for name in names)
        manifest = f'[package]\nname = "site"\nversion = "1.0.0"\nrust-version = "1.70"\n[dependencies]\n{needs}'
        source = f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{url}/"\n'
        return {"Cargo.toml": manifest, "src/lib.rs": "", ".cargo/config.toml": source}
    return {"pyproject.toml": _python(names)}


_MANAGERS = {
    "uv": (registries.python, "uv lock"),
    "pip": (registries.python, "uv pip compile pyproject.toml -o requirements.txt"),
    "poetry": (registries.python, "poetry lock"),
    "npm": (registries.node, "npm install --package-lock-only"),
    "pnpm": (registries.node, "pnpm install --lockfile-only"),
    "yarn": (registries.node, "yarn install"),
    "go": (registries.modules, r"printf 'module site\n\ngo 1.21\n' > go.mod && go mod tidy"),
    "cargo": (registries.crates, "cargo generate-lockfile"),
}


class LockedProject:
    """A project that was locked when each package was at 1.0.0, and whose registry has since moved on."""

    def __init__(self, repo, folder, url):
        self.repo = repo
        self.folder = folder
        self.url = url

    def make(self, manager, names=NAMES, later=LATER):
        publish, command = _MANAGERS[manager]
        need("uv" if manager == "pip" else manager)
        publish(self.folder, self.url, FIRST)
        self.repo.write(_files(manager, names, self.url))
        self.shell(command)
        self.repo.commit()
        publish(self.folder, self.url, later)
        for cache in (".cache", ".npm", ".cargo"):
            shutil.rmtree(Path.home() / cache, ignore_errors=True)

    def declare(self, manager, names):
        self.repo.commit(_files(manager, names, self.url))

    def shell(self, command):
        ran = subprocess.run(command, shell=True, cwd=self.repo.path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.fixture
def tools(monkeypatch):
    """The project's own programs, with none of the developer's settings for them."""
    for name in list(os.environ):
        if (
            name.upper().startswith(("UV_", "PIP_", "POETRY_", "NPM_", "YARN_", "CARGO_", "GO"))
            or "PROXY" in name.upper()
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", os.pathsep.join([str(BIN), str(Path(sys.executable).parent), os.environ["PATH"]]))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


@pytest.fixture
def project(repo, tmp_path, tools, monkeypatch):
    folder = tmp_path / "registry"
    folder.mkdir()
    with serve(folder) as (url, _):
        settings = {
            **dict.fromkeys(["UV_DEFAULT_INDEX", "npm_config_registry", "YARN_REGISTRY", "GOPROXY"], url),
            **dict.fromkeys(["npm_config_update_notifier", "npm_config_audit", "POETRY_KEYRING_ENABLED"], "false"),
            "UV_PYTHON_DOWNLOADS": "never",
            "YARN_DISABLE_SELF_UPDATE_CHECK": "true",
            "YARN_CACHE_FOLDER": str(tmp_path / "yarn-cache"),  # Root's lies outside its home.
            "GOSUMDB": "off",
            "GOFLAGS": "-modcacherw",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield LockedProject(repo, folder, url)
