"""`relock` and `lock-sync`, with real package managers."""

import pytest

from drain.chores.recipes.refresh import Search
from drain.locks.lockers.engines import oldest_node
from drain.workspace.errors import StepFailed
from tests.drain.chores.recipes import registries
from tests.drain.chores.recipes.registries import FIRST, LATER, Release
from tests.drain.chores.recipes.site import run_recipe
from tests.faults.sweep import THOROUGH
from tests.lenses.advisory.osv import serve


def managers(quick, slow, slowest=""):
    """The managers to try always, those for CI, and those that THOROUGH=1 adds."""
    further = f"{slow} {slowest}" if THOROUGH else slow
    examples = [*quick.split(), *(pytest.param(name, marks=pytest.mark.slow) for name in further.split())]
    return pytest.mark.parametrize("manager", examples)


def moved(result):
    """The listed moves, in one form for every ecosystem."""
    lines = [line.partition(": ")[2] for line in result.lines if not line.startswith("Held") and "at fault" not in line]
    return [line.removeprefix("example.test/").replace(" v", " ") for line in lines]


@managers("uv", "go cargo pip npm yarn", "pnpm")
def test_a_refresh_keeps_to_age_major_version_and_oldest_runtime(project, repo, manager):
    project.make(manager)
    result, changed = run_recipe(repo, "relock")
    # uv gives each Python its own version, and Yarn cannot be told to stay below a major version.
    fussy = ["fussy 1.1.0 (added)"] if manager == "uv" else []
    trunk = [] if manager == "yarn" else ["trunk 1.0.0 -> 1.1.0"]
    assert moved(result) == [*fussy, "leaf 1.0.0 -> 1.1.0", *trunk]
    assert manager == "go" or "Held back: trunk: 2.0.0 is a new major version" in result.lines
    assert not {"pyproject.toml", "package.json", "Cargo.toml"} & changed.keys()
    assert "exclude-newer" not in "".join(changed.values())


@pytest.mark.slow
def test_poetry_keeps_to_major_version_and_oldest_python(project, repo):
    project.make("poetry", ["fussy", "leaf", "trunk"])
    result, changed = run_recipe(repo, "relock")
    assert moved(result) == ["leaf 1.0.0 -> 1.1.0", "trunk 1.0.0 -> 1.1.0"]
    assert list(changed) == ["poetry.lock"]


@managers("", "npm", "pnpm yarn")
def test_a_package_stays_if_one_that_it_brings_along_needs_a_newer_node(project, repo, manager):
    later = [Release("fussy", "1.1.0", is_demanding=True), Release("leaf", "1.1.0", optional="fussy")]
    project.make(manager, ["leaf", "trunk"], [*FIRST, *later, Release("trunk", "1.1.0")])
    result, _ = run_recipe(repo, "relock")
    assert moved(result) == ["trunk 1.0.0 -> 1.1.0"]
    assert "Held back: leaf: it needs a newer fussy, and its newer release needs Node 18" in result.lines


@pytest.mark.slow
def test_min_age_can_be_lowered(project, repo):
    project.make("uv", ["fresh"])
    assert run_recipe(repo, "relock")[0].tree is None
    assert moved(run_recipe(repo, "relock", min_age="1h")[0]) == ["fresh 1.0.0 -> 1.1.0"]


@managers("", "uv go cargo", "pip poetry npm pnpm yarn")
def test_the_package_that_breaks_check_is_named_and_the_rest_offered(project, repo, manager):
    project.make(manager, ["leaf", "trunk"], LATER[:-1])
    locks = "cat *.lock *-lock.* go.mod requirements.txt 2> /dev/null"
    check = f"""! {locks} | tr -d '\\n"' | grep -Eq 'leaf(version = |[-@]|==| v)1.1.0'"""
    result, _ = run_recipe(repo, "relock", check)
    assert moved(result) == ["trunk 1.0.0 -> 1.1.0"]
    [notice] = result.notices
    assert "at fault" in notice and "leaf" in notice and "trunk" not in notice


@pytest.mark.slow
def test_several_packages_at_fault_are_one_notice(project, repo):
    project.make("go", ["fresh", "leaf", "trunk"], LATER[:-1])
    check = "! grep -E '(leaf|trunk) v1.1.0' go.mod"
    result, _ = run_recipe(repo, "relock", check, min_age="1h")
    assert moved(result) == ["fresh 1.0.0 -> 1.1.0"]
    assert result.notices == ["example.test/leaf, example.test/trunk are at fault, and were left out"]
    assert sum("at fault" in line for line in result.lines) == 2


@pytest.mark.slow
def test_no_package_is_blamed_for_a_check_that_fails_by_chance(project, repo, tmp_path):
    project.make("go", ["leaf", "trunk"])
    result, _ = run_recipe(repo, "relock", f"test -e {tmp_path}/ran || ! touch {tmp_path}/ran")
    assert len(moved(result)) == 2
    assert not result.notices


def test_the_search_finds_several_culprits_and_a_pair_that_clashes():
    def why_bad(names):
        return "red" if "c" in names or {"a", "f"} <= set(names) else None

    search = Search(why_bad)
    assert search.without_culprits(list("abcdefg"), "red") == list("abdeg")
    assert list(search.culprits) == ["c", "f"]


@managers("uv", "go cargo pip pnpm", "npm poetry yarn")
def test_lock_sync_adds_what_is_missing_and_moves_nothing_else(project, repo, manager):
    project.make(manager, ["leaf"], [*FIRST, Release("leaf", "1.1.0")])
    assert run_recipe(repo, "lock-sync")[0].tree is None
    project.declare(manager, ["leaf", "trunk"])
    assert moved(run_recipe(repo, "lock-sync")[0]) == ["trunk 1.0.0 (added)"]


def test_a_yarn_that_refuses_to_run_is_not_replaced(repo, tmp_path, monkeypatch):
    for name, script in {"yarn": "echo Signature does not match >&2", "npx": f"touch {tmp_path}/fetched"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    repo.commit({"package.json": "{}", "yarn.lock": "# yarn lockfile v1\n"})
    with pytest.raises(StepFailed, match="Signature does not match"):
        run_recipe(repo, "lock-sync")
    assert not (tmp_path / "fetched").exists()


def test_a_lock_that_is_only_laid_out_differently_is_in_step(project, repo):
    project.make("cargo", ["leaf"])
    repo.commit({"Cargo.lock": (repo.path / "Cargo.lock").read_text().replace("\n\n", "\n\n\n")})
    assert run_recipe(repo, "lock-sync")[0].tree is None


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "mirror").mkdir()
    with serve(tmp_path / "mirror") as (url, _):
        yield tmp_path / "mirror", url


@managers("", "npm yarn")
def test_the_owners_mirror_stays_out_of_a_node_lock(project, repo, mirror, monkeypatch, manager):
    project.make(manager, ["leaf"])
    folder, url = mirror
    (folder / "files").symlink_to(project.folder / "files")
    registries.node(folder, url, LATER)
    monkeypatch.setenv("npm_config_registry", url)
    monkeypatch.setenv("YARN_REGISTRY", url)
    [text] = run_recipe(repo, "relock")[1].values()
    assert f"{project.url}/files/leaf/-/leaf-1.1.0.tgz" in text
    assert url not in text


@pytest.mark.slow
def test_the_owners_legacy_peer_deps_drops_no_peer_from_npms_lock(project, repo, monkeypatch):
    project.make("npm", ["leaf"], [*FIRST, Release("leaf", "1.1.0", peer="trunk")])
    project.shell("npm update --package-lock-only")
    repo.commit()
    monkeypatch.setenv("npm_config_legacy_peer_deps", "true")
    assert moved(run_recipe(repo, "lock-sync")[0]) == []


@pytest.mark.slow
def test_the_owners_cutoff_stays_out_of_uvs_lock(project, repo, tmp_path, monkeypatch):
    project.make("uv", ["leaf"])
    repo.commit({"uv.toml": f'[[index]]\nurl = "{project.url}"\ndefault = true\n'})
    (tmp_path / "uv").mkdir()
    (tmp_path / "uv/uv.toml").write_text('exclude-newer = "1 day"\n')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    text = run_recipe(repo, "relock")[1]["uv.lock"]
    assert "leaf-1.1.0" in text
    assert "exclude-newer" not in text


def test_the_owners_mirror_stays_out_of_uvs_lock(project, repo, mirror, monkeypatch):
    project.make("uv", ["leaf"])
    repo.commit({"uv.toml": f'[[index]]\nurl = "{project.url}"\ndefault = true\n'})
    registries.python(*mirror, LATER)
    monkeypatch.setenv("UV_DEFAULT_INDEX", mirror[1])
    text = run_recipe(repo, "relock")[1]["uv.lock"]
    assert "leaf-1.1.0" in text
    assert mirror[1] not in text


@pytest.mark.slow
def test_an_export_follows_its_lock(project, repo):
    project.make("uv", ["leaf"])
    project.shell("uv export --no-hashes -o requirements.txt")
    repo.commit()
    assert "leaf==1.1.0" in run_recipe(repo, "relock")[1]["requirements.txt"]


def test_a_manifest_that_cannot_be_met_fails_with_the_managers_words(project, repo):
    project.make("uv", ["leaf"])
    project.declare("uv", ["absent"])
    with pytest.raises(StepFailed) as failure:
        run_recipe(repo, "lock-sync")
    assert str(failure.value).startswith("No solution found when resolving dependencies: Because absent")


@pytest.mark.parametrize(
    ("allowed", "oldest"), [(">=18", 18), ("^20.19.0 || >= 22.12", 20), ("*", 0), (">=0.10.0", 0), ("v14.x", 14)]
)
def test_the_oldest_node_of_a_range(allowed, oldest):
    assert oldest_node({"engines": {"node": allowed}}) == oldest


@pytest.mark.slow
def test_a_chore_makes_a_review_that_lists_what_moved(project, repo, desk):
    project.make("uv", ["leaf"])
    desk.enrol(repo, setup="uv sync --locked", check="true", env=["UV_*"])
    desk.configure(chores={"relock": {"use": "relock"}})
    desk.run("chores", "run", "relock")
    [branch] = repo.branches()
    assert "uv.lock: leaf 1.0.0 -> 1.1.0" in repo.git("log", "-1", "--format=%B", branch)


def test_lock_sync_mends_a_base_whose_setup_it_had_broken(project, repo, desk):
    project.make("uv", ["leaf"])
    project.declare("uv", ["leaf", "trunk"])
    desk.enrol(repo, setup="uv sync --locked", check="true", env=["UV_*"])
    desk.configure(chores={"lock-sync": {"use": "lock-sync"}})
    desk.run("chores", "run", "lock-sync")
    [branch] = repo.branches()
    assert 'name = "trunk"' in repo.blob(branch, "uv.lock").decode()
