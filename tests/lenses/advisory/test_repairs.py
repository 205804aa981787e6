"""Whole nights with the real package managers. The flaws of `leaf` end at 1.2.0, and its newest 1.x is 1.3.0."""

import json
import os
import re
import shutil
import socket
import subprocess

import pytest

from tests.lenses.advisory import registries
from tests.lenses.advisory.osv import publish, record, serve
from tests.lenses.advisory.registries import RELEASES
from tests.tools import need

pytestmark = pytest.mark.slow

FIRST = RELEASES[:2]
PAST_A_YANKED_FIX = [("leaf", "1.2.0", {"yanked": True}), ("leaf", "1.2.1"), ("leaf", "1.3.0")]
PROJECT = '[project]\nname = "site"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = [{}]\n'
GO_FILES = {
    "go.mod": "module site\n\ngo 1.21\n\nrequire example.test/leaf v1.0.0\n",
    "main.go": 'package main\n\nimport _ "example.test/leaf"\n',
}


@pytest.fixture
def registry(tmp_path, desk, monkeypatch):
    """A served folder, and a desk whose database knows the flaws."""
    for name in list(os.environ):
        if name.upper().startswith(("UV_", "PIP_", "POETRY_", "NPM_", "CARGO_", "GO")) or "PROXY" in name.upper():
            monkeypatch.delenv(name)
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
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
    registries.python(folder, FIRST)
    lock_with({"api/pyproject.toml": PROJECT.format(needs)}, "uv", "lock", "--no-cache", folder="api")
    registries.python(folder, RELEASES)


def test_uv_passes_a_yanked_fix_and_keeps_its_fork_its_export_and_its_registry(
    desk, repo, registry, lock_with, monkeypatch
):
    folder, url = registry
    first = [("leaf", "1.0.0"), ("leaf", "2.4", {"python": "3.11"}), ("built", "1", {"source_only": True})]
    registries.python(folder, first)
    index = f'[[tool.uv.index]]\nurl = "{url}"\ndefault = true\n'
    lock_with({"api/pyproject.toml": PROJECT.format('"leaf", "built"') + index}, "uv", "lock", "-n", folder="api")
    lock_with({}, "uv", "export", "--no-cache", "-o", "requirements.txt", folder="api")
    later = [("leaf", "1.2.0", {"yanked": True}), ("leaf", "1.2.1"), ("leaf", "1.3.0"), ("built", "2")]
    for place in (folder, folder / "mirror"):
        registries.python(place, [*first, *later, ("leaf", "2.5", {"python": "3.11"})])
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{url}/mirror")
    changed = repaired(desk, repo)
    assert re.findall(r'^version = "(.*)"\nsource = . reg', changed["api/uv.lock"], re.M) == ["1", "1.2.1", "2.4"]
    assert re.findall(r"==([\d.]+)", changed["api/requirements.txt"]) == ["1", "1.2.1", "2.4"]
    assert "mirror" not in "".join(changed.values())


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


def test_a_raised_formatter_is_flagged(desk, repo, registry, lock_with, monkeypatch, tmp_path):
    folder, url = registry
    monkeypatch.setenv("UV_DEFAULT_INDEX", url)
    publish(tmp_path / "osv", record("OSV-1", "black", "24.3.0"))
    registries.python(folder, [("black", "23.3.0"), ("black", "24.3.0")])
    lock_with({"requirements.txt": "black==23.3.0\n"}, "uv", "--version")
    assert repaired(desk, repo) == {"requirements.txt": "black==24.3.0\n"}
    [flag] = desk.entries()[0]["flags"]
    assert flag.startswith("it raises the formatter black")


def test_a_manifest_that_forbids_the_fix_fails_the_repair(desk, repo, registry, lock_with, monkeypatch):
    uv_project(registry, lock_with, monkeypatch, '"leaf<1.2"')
    desk.night()
    assert repo.branches() == []
    assert "the repair failed: raise leaf to 1.2.0: " in desk.report()
    assert "unsatisfiable" in desk.report()


def test_poetry_makes_the_smallest_upgrade_that_is_not_yanked(desk, repo, registry, lock_with, monkeypatch):
    folder, url = registry
    monkeypatch.setenv("POETRY_KEYRING_ENABLED", "false")
    monkeypatch.setenv("POETRY_VIRTUALENVS_CREATE", "false")
    registries.python(folder, FIRST)
    source = f'[[tool.poetry.source]]\nname = "own"\nurl = "{url}"\n'
    lock_with({"pyproject.toml": PROJECT.format('"stem"') + source}, "poetry", "lock", "--no-cache")
    registries.python(folder, [*FIRST, *PAST_A_YANKED_FIX, ("stem", "1.1.0")])
    [(name, text)] = repaired(desk, repo).items()
    assert name == "poetry.lock"
    assert re.findall(r'^version = "(.*)"', text, re.M) == ["1.2.1", "1.0.0"]
    assert "nightdesk" not in text


@pytest.fixture
def node_project(registry, lock_with, monkeypatch, tmp_path):
    def make(program, files, first=FIRST, later=RELEASES[2:]):
        (folder, url), cache = registry, tmp_path / "node-cache"
        for key, value in {"registry": url, "update_notifier": "false", "audit": "false", "cache": cache}.items():
            monkeypatch.setenv(f"npm_config_{key}", str(value))
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        registries.node(folder, url, first)
        only = "--package-lock-only" if program == "npm" else "--lockfile-only"
        lock_with(files, program, "install", only, "--ignore-scripts")
        registries.node(folder, url, [*first, *later])
        shutil.rmtree(cache)

    return make


@pytest.mark.parametrize("program", ["npm", "pnpm"])
def test_node_managers_move_only_what_must_move_and_run_no_script(desk, repo, node_project, tmp_path, program):
    def twin(version):
        return ("twin", version, {"peerDependencies": {"leaf": version}})

    needs = {"leaf": "~1.0.0", "twin": "1.0.0", "next": "npm:leaf@^2.0.0"}
    scripts = dict.fromkeys(["preinstall", "prepare"], f"touch {tmp_path}/ran")
    fields = {"engines": {"node": ">=16"}, "workspaces": ["web"], "dependencies": needs, "scripts": scripts}
    manifest = json.dumps(fields, indent="\t")
    member = '{"name": "web", "dependencies": {"stem": "1"}}'
    files = {"package.json": manifest, "web/package.json": member}
    if program == "pnpm":
        files["pnpm-workspace.yaml"] = "packages: [web]"
    unfit = [("leaf", "1.2.1", {"deprecated": "broken"}), ("leaf", "1.2.2", {"engines": {"node": ">=20"}})]
    later = [*unfit, ("leaf", "1.2.3"), ("leaf", "1.3.0"), ("leaf", "2.1.0"), ("stem", "1.1.0")]
    first = [*FIRST, twin("1.0.0"), ("leaf", "2.0.0")]
    node_project(program, files, first, [*later, twin("1.2.2"), twin("1.2.3")])
    changed = repaired(desk, repo)
    assert changed.pop("package.json") == manifest.replace("~1.0.0", "~1.2.3").replace('"1.0.0', '"1.2.3')
    [(name, text)] = changed.items()
    assert set(re.findall(r"/-/(.*?)\.tgz", text)) == {"leaf-1.2.3", "leaf-2.0.0", "twin-1.2.3", "stem-1.0.0"}
    assert text.split("\n")[:3] == repo.blob("main", name).decode().split("\n")[:3]
    assert not (tmp_path / "ran").exists()


def test_npm_raises_the_package_that_pins_a_nested_copy(desk, repo, node_project):
    def stem(version):
        return ("stem", version, {"dependencies": {"leaf": version}})

    manifest = json.dumps({"name": "site", "dependencies": {"leaf": "^2.0.0", "stem": "^1.0.0"}})
    first = [stem("1.0.0"), ("leaf", "1.0.0"), ("leaf", "2.0.0")]
    node_project("npm", {"package.json": manifest}, first, [stem("1.2.0"), ("leaf", "1.2.0"), ("leaf", "2.1.0")])
    [text] = repaired(desk, repo).values()
    assert set(re.findall(r"/-/(.*?)\.tgz", text)) == {"leaf-1.2.0", "leaf-2.0.0", "stem-1.2.0"}


def crate_files(url, needed):
    return {
        "Cargo.toml": f'[package]\nname = "site"\nversion = "1.0.0"\n[dependencies]\n{needed} = "1"\n',
        "src/lib.rs": "",
        ".cargo/config.toml": f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{url}/"\n',
    }


def test_cargo_passes_a_yanked_fix_and_keeps_the_format(desk, repo, registry, lock_with):
    folder, url = registry
    registries.crates(folder, url, FIRST)
    lock_with(crate_files(url, "stem"), "cargo", "generate-lockfile")
    repo.commit({"Cargo.lock": repo.blob("main", "Cargo.lock").decode().replace("version = 4", "version = 3")})
    registries.crates(folder, url, [*FIRST, *PAST_A_YANKED_FIX, ("stem", "1.1.0")])
    [(name, text)] = repaired(desk, repo).items()
    assert name == "Cargo.lock"
    assert re.findall(r'^version = "?([\d.]+)', text, re.M) == ["3", "1.2.1", "1.0.0", "1.0.0"]


def test_go_makes_the_smallest_upgrade_that_is_not_retracted(desk, repo, registry, lock_with, monkeypatch):
    folder, url = registry
    for name, value in {"GOPROXY": url, "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}.items():
        monkeypatch.setenv(name, value)
    registries.modules(folder, [*RELEASES[:4], ("leaf", "1.2.1"), ("leaf", "1.3.0", {"mod": "retract v1.2.0\n"})])
    lock_with(GO_FILES, "go", "mod", "tidy")
    changed = repaired(desk, repo)
    assert changed["go.mod"] == GO_FILES["go.mod"].replace("v1.0.0", "v1.2.1")
    assert "v1.2.1" in changed["go.sum"]
    assert "v1.0.0" not in changed["go.sum"]


@pytest.fixture
def pip_index(registry, monkeypatch):
    """An index that only pip's setting names. `stem` 1.0.0 holds `leaf` back, and its 1.1.0 does not."""
    folder, url = registry
    monkeypatch.setenv("PATH", f"{need('uv').parent}{os.pathsep}{os.defpath}")  # uv starts each Python on it.
    monkeypatch.setenv("PIP_INDEX_URL", url)
    stems = [("stem", "1.0.0", {"needs": ["leaf<1.2"]}), ("stem", "1.1.0"), ("stem", "2.0.0")]
    leaves = [("leaf", "1.0.0"), PAST_A_YANKED_FIX[0], ("leaf", "1.2.1", {"python": "3.11"}), ("leaf", "1.2.2")]
    registries.python(folder, [*stems, *leaves, ("other", "1.0"), ("other", "1.1")])
    return url


def test_pins_kept_by_hand_are_edited_in_place_with_those_that_must_move(desk, repo, pip_index):
    files = {
        "requirements.txt": "\ufeff# café\r\n-c pins.txt\r\nLeaf == 1.0.0 ; os_name > ''  # 1.0.0\r\nstem\r\nother",
        "pins.txt": "leaf==1.0.0\nstem==1.0.0\nother==1.0\n",
    }
    repo.commit(files | {"pyproject.toml": PROJECT.format("")})
    assert repaired(desk, repo) == {
        "requirements.txt": files["requirements.txt"].replace("== 1.0.0", "== 1.2.2"),
        "pins.txt": "leaf==1.2.2\nstem==1.1.0\nother==1.0\n",
    }
    [attempt] = desk.show(desk.entries()[0]["id"])["attempts"]
    assert attempt["detail"].endswith("raise leaf to 1.2.2, with stem 1.0.0 -> 1.1.0")


def test_a_compiled_file_is_compiled_again_with_the_one_that_it_constrains(desk, repo, pip_index, lock_with):
    files = {"requirements.in": "leaf\n", "requirements-dev.in": "-c requirements.txt\nleaf\nother\n"}
    repo.write(files | {"uv.toml": f'index-url = "{pip_index}"\n', "runtime.txt": "python-3.9\n"})
    for name in ("requirements", "requirements-dev"):
        pins = {f"{name}.txt": "leaf==1.0.0\nother==1.0\n"}
        lock_with(pins, "uv", "pip", "compile", f"{name}.in", "--generate-hashes", "-o", f"{name}.txt")
    pins = {name: re.findall(r"^\w+==\S+", text, re.M) for name, text in repaired(desk, repo).items()}
    assert pins == {"requirements.txt": ["leaf==1.2.2"], "requirements-dev.txt": ["leaf==1.2.2", "other==1.0"]}


def test_a_workers_upgrade_that_does_not_install_is_refused(desk, repo, pip_index):
    repo.commit({"requirements.txt": "stem<1.1\nleaf==1.0.0\n"})
    edit = "printf 'stem<1.1\\nleaf==1.2.2\\n' > requirements.txt"
    attempt = workers_try(desk, repo, edit)
    assert repo.branches() == []
    assert "the frozen install of requirements.txt exited 1" in attempt["detail"]


def workers_try(desk, repo, edit):
    """The try of a worker that runs `edit`, on a flaw for which the repair has failed."""
    desk.hire(edit, "kid")
    desk.night()
    desk.next_night()
    attempt = desk.show(desk.entries()[0]["id"])["attempts"][-1]
    assert attempt["worker"] == "kid", desk.report()
    return attempt


def test_a_workers_yanked_pin_is_refused(desk, repo, registry, pip_index):
    registries.python(registry[0], [FIRST[1], PAST_A_YANKED_FIX[0]])
    repo.commit({"requirements.txt": "leaf==1.0.0\n"})
    attempt = workers_try(desk, repo, "echo leaf==1.2.0 > requirements.txt")
    assert "it takes leaf 1.2.0, which its authors have withdrawn" in attempt["detail"]


@pytest.mark.parametrize("program", ["poetry", "cargo", "go"])
@pytest.mark.exhaustive("poetry")
def test_a_workers_withdrawn_release_is_refused(desk, repo, registry, lock_with, monkeypatch, program):
    folder, url = registry
    env = {"GOPROXY": url, "GOSUMDB": "off", "GOFLAGS": "-modcacherw", "POETRY_KEYRING_ENABLED": "false"}
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    releases = [FIRST[1], ("leaf", "1.2.0", {"yanked": True, "mod": "retract v1.2.0\n"})]
    if program == "poetry":
        registries.python(folder, releases)
        source = f'[[tool.poetry.source]]\nname = "own"\nurl = "{url}"\n'
        lock_with({"pyproject.toml": PROJECT.format('"leaf"') + source}, "poetry", "lock", "--no-cache")
        edit = "sed -i s/leaf/leaf==1.2.0/ pyproject.toml && POETRY_KEYRING_ENABLED=false poetry lock"
    elif program == "cargo":
        registries.crates(folder, url, releases)
        lock_with(crate_files(url, "leaf"), "cargo", "generate-lockfile")
        edit = "cargo update leaf --precise 1.2.0"
    else:
        registries.modules(folder, releases)
        lock_with(GO_FILES, "go", "mod", "tidy")
        edit = f"GOPROXY={url} GOSUMDB=off go get example.test/leaf@v1.2.0"
    assert "1.2.0, which its authors have withdrawn" in workers_try(desk, repo, edit)["detail"]


@pytest.mark.parametrize(
    ("edit", "outcome", "words"),
    [
        pytest.param("s/leaf<1.2/leaf==1.2.0/", "fruitless", ["it takes leaf 1.2.0"], marks=pytest.mark.slow),
        ("s/leaf<1.2/leaf==1.3.0/; s/127.0.0.1/localhost/", "fruitless", ["another registry"]),
        ("s/leaf<1.2/leaf==1.3.0/; s/other/other>1/; s/3[.]9/3.10/", "verified", ["toolchain", "other 1 -> 2"]),
    ],
)
def test_a_workers_manifest_excuses_nothing_in_its_lock(desk, repo, registry, lock_with, edit, outcome, words):
    folder, url = registry
    first = [("leaf", "1.0.0"), ("other", "1")]
    registries.python(folder, first)
    index = f'[[tool.uv.index]]\nurl = "{url}"\ndefault = true\n'
    lock_with({"pyproject.toml": PROJECT.format('"leaf<1.2", "other"') + index}, "uv", "lock", "-n")
    registries.python(folder, [*first, *PAST_A_YANKED_FIX, ("other", "2")])
    attempt = workers_try(desk, repo, f"sed -i '{edit}' pyproject.toml && uv lock -n")
    assert attempt["outcome"] == outcome, attempt
    assert [word for word in words if word not in str(attempt)] == []


def test_a_merge_of_two_upgrades_must_install_on_todays_base(desk, repo, pip_index):
    pins = "leaf==1.0.0\n\nother==1.0\n"
    repo.commit({"requirements.txt": pins, "web/requirements.txt": pins, "pyproject.toml": PROJECT.format("")})
    desk.night()
    first = desk.entries()[0]["id"]
    repo.commit({"web/requirements.txt": f"{pins}stem==1.0.0\n"})
    desk.run("decide", "merge", first, status=3)
    assert "leaf==1.0.0" in repo.blob("main", "web/requirements.txt").decode()
    repo.commit({"web/requirements.txt": f"{pins}stem==1.1.0\n"})
    desk.run("decide", "merge", first)
    assert "leaf==1.2.2" in repo.blob("main", "web/requirements.txt").decode()


def test_an_unreachable_registry_is_told_and_the_repair_waits(desk, repo, pip_index, monkeypatch):
    repo.commit({"requirements.txt": "leaf==1.0.0\n", "pyproject.toml": PROJECT.format("")})
    with socket.socket() as deaf, monkeypatch.context() as patch:
        deaf.bind(("127.0.0.1", 0))
        patch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        patch.setenv("UV_HTTP_RETRIES", "0")
        assert "registry cannot be reached" in desk.night()
    desk.next_night()
    attempts = desk.show(desk.entries()[0]["id"])["attempts"]
    assert [attempt["outcome"] for attempt in attempts] == ["outage", "verified"]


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
