"""Whole nights with the real package managers. The flaws of `leaf` end at 1.2.0, and its newest 1.x is 1.3.0."""

import json
import os
import shutil
import subprocess

import pytest

from tests.lenses.advisory import registries
from tests.lenses.advisory.osv import publish, record, serve
from tests.lenses.advisory.registries import RELEASES
from tests.tools import need

FIRST = RELEASES[:2]
PROJECT = '[project]\nname = "site"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = [{}]\n'


@pytest.fixture
def registry(tmp_path, desk, monkeypatch):
    """A served folder, and a desk whose database knows the flaws."""
    for name in list(os.environ):
        if name.upper().startswith(("UV_", "PIP_", "POETRY_", "NPM_", "CARGO_", "GO")) or "PROXY" in name.upper():
            monkeypatch.delenv(name)
    for ecosystem, name in [("PyPI", "leaf"), ("npm", "leaf"), ("crates.io", "leaf"), ("Go", "example.test/leaf")]:
        flaws = [record(f"OSV-{n}", name, f"1.{n}.0", ecosystem=ecosystem) for n in (1, 2)]
        publish(tmp_path / "osv", *flaws, ecosystem=ecosystem)
    desk.configure(advisories={"source": str(tmp_path / "osv"), "max_age": "99999d"})
    (tmp_path / "registry").mkdir()
    with serve(tmp_path / "registry") as (url, _):
        yield tmp_path / "registry", url


@pytest.fixture
def lock_with(repo, monkeypatch):
    def lock(files, program, *args, folder=""):
        monkeypatch.setenv("PATH", f"{need(program).parent}{os.pathsep}{os.environ['PATH']}")
        repo.write(files)
        ran = subprocess.run([program, *args], cwd=repo.path / folder, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        repo.commit()

    return lock


def repaired(desk, repo):
    """The files that the night's branch changes, with their new text."""
    note = desk.night()
    assert [entry["state"] for entry in desk.entries()] == ["review"], desk.report()
    assert "vulnerable package" in note
    [branch] = repo.branches()
    return {name: repo.blob(branch, name).decode() for name in repo.git("diff", "--name-only", "main", branch).split()}


def uv_project(registry, lock_with, monkeypatch, needs):
    folder, url = registry
    monkeypatch.setenv("UV_DEFAULT_INDEX", url)
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    registries.python(folder, FIRST)
    lock_with({"api/pyproject.toml": PROJECT.format(needs)}, "uv", "lock", "--no-cache", folder="api")
    registries.python(folder, RELEASES)


def test_uv_makes_the_smallest_upgrade(desk, repo, registry, lock_with, monkeypatch):
    uv_project(registry, lock_with, monkeypatch, '"stem"')
    [(name, text)] = repaired(desk, repo).items()
    assert name == "api/uv.lock"
    assert 'name = "leaf"\nversion = "1.2.0"' in text


@pytest.mark.parametrize(("limits", "key"), [({"files": 1}, "files"), ({"work": "0.1kB"}, "work")])
def test_a_repair_past_a_limit_is_fruitless(desk, repo, registry, lock_with, monkeypatch, limits, key):
    uv_project(registry, lock_with, monkeypatch, '"stem"')
    desk.enrol(repo, limits=limits)
    desk.night()
    [attempt] = desk.show(desk.entries()[0]["id"])["attempts"]
    assert attempt["outcome"] == "fruitless" and f"(`limits.{key}`)" in attempt["detail"]


def test_an_upgrade_that_cannot_be_made_spoils_no_other(desk, repo, registry, lock_with, monkeypatch, tmp_path):
    publish(tmp_path / "osv", record("OSV-1", "leaf", "1.2.0"), record("OSV-2", "stem", "9.0"))
    uv_project(registry, lock_with, monkeypatch, '"stem"')
    assert 'name = "leaf"\nversion = "1.2.0"' in repaired(desk, repo)["api/uv.lock"]


def test_a_manifest_that_forbids_the_fix_fails_the_repair(desk, repo, registry, lock_with, monkeypatch):
    uv_project(registry, lock_with, monkeypatch, '"leaf<1.2"')
    desk.night()
    assert repo.branches() == []
    assert "the repair failed: uv exited 1" in desk.report()


def test_poetry_makes_the_smallest_upgrade(desk, repo, registry, lock_with, monkeypatch):
    folder, url = registry
    monkeypatch.setenv("POETRY_KEYRING_ENABLED", "false")
    monkeypatch.setenv("POETRY_VIRTUALENVS_CREATE", "false")
    registries.python(folder, FIRST)
    source = f'[[tool.poetry.source]]\nname = "own"\nurl = "{url}"\n'
    lock_with({"pyproject.toml": PROJECT.format('"stem"') + source}, "poetry", "lock", "--no-cache")
    registries.python(folder, RELEASES)
    [(name, text)] = repaired(desk, repo).items()
    assert name == "poetry.lock"
    assert 'name = "leaf"\nversion = "1.2.0"' in text
    assert "nightdesk" not in text


@pytest.fixture
def node_project(registry, lock_with, monkeypatch, tmp_path):
    def make(program, files, first=FIRST):
        (folder, url), cache = registry, tmp_path / "node-cache"
        for key, value in {"registry": url, "update_notifier": "false", "audit": "false", "cache": cache}.items():
            monkeypatch.setenv(f"npm_config_{key}", str(value))
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        registries.node(folder, url, first)
        only = "--package-lock-only" if program == "npm" else "--lockfile-only"
        lock_with(files, program, "install", only, "--ignore-scripts")
        registries.node(folder, url, [*RELEASES, ("leaf", "2.0.0")])
        shutil.rmtree(cache)

    return make


@pytest.mark.parametrize(
    ("program", "needs", "version", "then"),
    [
        ("npm", {"stem": "^1.0.0"}, "1.2.0", None),
        ("npm", {"leaf": "1.0.0"}, "1.2.0", {"leaf": "1.2.0"}),
        ("npm", {"leaf": "2.0.0", "stem": "1"}, "1.3.0", None),
        ("pnpm", {"stem": "^1.0.0"}, "1.3.0", None),
        ("pnpm", {"leaf": "~1.0.0"}, "1.2.0", {"leaf": "~1.2.0"}),
    ],
)
def test_node_managers_upgrade_and_run_no_script(desk, repo, node_project, tmp_path, program, needs, version, then):
    scripts = dict.fromkeys(["preinstall", "prepare"], f"touch {tmp_path}/ran")
    manifest = json.dumps({"name": "site", "dependencies": needs, "scripts": scripts})
    node_project(program, {"package.json": manifest}, [*FIRST, ("leaf", "2.0.0")])
    changed = repaired(desk, repo)
    assert json.loads(changed.pop("package.json", "{}")).get("dependencies") == then
    [text] = changed.values()
    assert f"leaf-{version}.tgz" in text
    assert not (tmp_path / "ran").exists()


def test_pnpm_reaches_the_members_of_a_workspace(desk, repo, node_project):
    member = '{"name": "web", "dependencies": {"stem": "1"}}'
    node_project("pnpm", {"package.json": "{}", "pnpm-workspace.yaml": "packages: [web]", "web/package.json": member})
    assert "leaf@1.3.0" in repaired(desk, repo)["pnpm-lock.yaml"]


def test_cargo_makes_the_smallest_upgrade(desk, repo, registry, lock_with):
    folder, url = registry
    registries.crates(folder, url, FIRST)
    files = {
        "Cargo.toml": '[package]\nname = "site"\nversion = "1.0.0"\n[dependencies]\nstem = "1"\n',
        "src/lib.rs": "",
        ".cargo/config.toml": f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{url}/"\n',
    }
    lock_with(files, "cargo", "generate-lockfile")
    registries.crates(folder, url, RELEASES)
    [(name, text)] = repaired(desk, repo).items()
    assert name == "Cargo.lock"
    assert 'name = "leaf"\nversion = "1.2.0"' in text


def test_go_makes_the_smallest_upgrade(desk, repo, registry, lock_with, monkeypatch):
    folder, url = registry
    for name, value in {"GOPROXY": url, "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}.items():
        monkeypatch.setenv(name, value)
    registries.modules(folder, RELEASES)
    files = {
        "go.mod": "module site\n\ngo 1.21\n\nrequire example.test/leaf v1.0.0\n",
        "main.go": 'package main\n\nimport _ "example.test/leaf"\n',
    }
    lock_with(files, "go", "mod", "tidy")
    changed = repaired(desk, repo)
    assert changed["go.mod"] == files["go.mod"].replace("v1.0.0", "v1.2.0")
    assert "v1.2.0" in changed["go.sum"]
    assert "v1.0.0" not in changed["go.sum"]


def test_a_pin_kept_by_hand_is_edited_in_place(desk, repo, registry):
    text = "\ufeff# café\r\nLeaf[fast] == 1.0.0 ; os_name == 'posix'  # 1.0.0\r\nstem\r\n"
    repo.commit({"requirements.txt": text})
    assert repaired(desk, repo) == {"requirements.txt": text.replace("== 1.0.0", "== 1.2.0")}


def test_a_missing_program_is_an_outage_and_the_repair_waits(desk, repo, registry, lock_with, monkeypatch, tmp_path):
    uv_project(registry, lock_with, monkeypatch, '"stem"')
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"))
        note = desk.night()
    assert "uv" in note
    [outage] = desk.events("outage")
    assert "could not start: uv" in outage["reason"]
    desk.next_night()
    assert [entry["state"] for entry in desk.entries()] == ["review"]


def test_an_index_password_that_a_manager_prints_is_masked(desk, repo, registry, monkeypatch, tmp_path):
    repo.commit({"uv.lock": 'version = 1\n[[package]]\nname = "leaf"\nversion = "1.0"\nsource = {registry = "x"}\n'})
    (tmp_path / "uv").write_text('#!/bin/sh\necho "refused $UV_INDEX_OWN_PASSWORD"\nexit 1\n')
    (tmp_path / "uv").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("UV_INDEX_OWN_PASSWORD", "correct-horse")
    desk.night()
    [log] = desk.home.glob("logs/*/t0001.1.log")
    assert "refused ***" in log.read_text()
    assert "correct-horse" not in desk.report()
