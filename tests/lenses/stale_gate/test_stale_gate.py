"""Each manager's real program, and real commits that a hook which always fails must block."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from fleet.git.command import Git
from lenses.readers import programs
from lenses.readers.limits import MAX_JSON5_BYTES
from lenses.scan import scan
from lenses.stale_gate.repair import apply_hook_repair
from tests.lenses.helpers import target
from tests.tools import need

CONFIG = ".pre-commit-config.yaml"
FAIL = "#!/bin/sh\necho the gate is shut\nexit 1\n"
BARE_PATH = "/usr/bin:/bin"


def checks(*stages, **keys):
    check = {"id": "no", "name": "the gate is shut", "entry": "false", "language": "system", "always_run": True}
    hooks = [{**check, "stages": each} for each in stages] or [check]
    return json.dumps({"repos": [{"repo": "local", "hooks": hooks}], **keys})


DECLARED = {
    "pre-commit": {CONFIG: checks()},
    "prek": {CONFIG: checks()},
    "husky": {".husky/pre-commit": FAIL},
    "lefthook": {"lefthook.yml": "pre-commit:\n  jobs:\n    - run: echo the gate is shut; exit 1\n"},
    "folder": {".githooks/pre-commit": FAIL},
}


@pytest.fixture(autouse=True)
def _like_cron(monkeypatch):
    monkeypatch.setenv("PATH", BARE_PATH)
    monkeypatch.setattr(programs, "_SYSTEM_FOLDERS", ())


def provide(name):
    """Put a program where its owner would have it, which is not on cron's PATH."""
    folder = Path.home() / ".local/bin"
    folder.mkdir(parents=True, exist_ok=True)
    for each in {"folder": [], "husky": ["husky", "node"], "lefthook": ["lefthook", "node"]}.get(name, [name]):
        (folder / each).symlink_to(need(each))


def run(repo, name, *args):
    env = {"PATH": f"{need(name).parent}:{BARE_PATH}", "HOME": str(Path.home())}
    subprocess.run([need(name), *args], cwd=repo.path, env=env, check=True, capture_output=True)


def install(repo, name):
    """Returns the script that git runs."""
    hook = repo.path / (".husky/_/pre-commit" if name == "husky" else ".git/hooks/pre-commit")
    if name == "folder":
        shutil.copy(repo.path / ".githooks/pre-commit", hook)
        hook.chmod(0o755)
    else:
        run(repo, name, *([] if name == "husky" else ["install"]))
    return hook


def set_up(repo, name):
    provide(name)
    repo.commit(DECLARED[name])
    return install(repo, name)


def is_blocked(repo, folder=None):
    folder = folder or repo.path
    (folder / "try").write_text("x")
    git = ["git", "-C", folder]
    subprocess.run([*git, "add", "try"], check=True)
    commit = subprocess.run([*git, "commit", "-m", "Try"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    subprocess.run([*git, "reset", "-q", "--hard", "HEAD" if commit.returncode else "HEAD~"], check=True)
    assert not commit.returncode or "the gate is shut" in commit.stdout, commit.stdout
    return commit.returncode != 0


def commit_unchecked(repo, files):
    repo.write(files)
    repo.git("add", "-A")
    repo.git("commit", "-qn", "-m", "Change")


def look(repo, cache=None):
    return scan(target(repo.path), ["stale-gate"], cache)


def verdicts(repo):
    seen = look(repo)
    kinds = ["report" if f.report else "approval" if f.repair.approval else "repair" for f in seen.findings]
    return kinds + ["skip" for _ in seen.skips]


def mend(repo):
    return [apply_hook_repair(finding.repair, repo.path) for finding in look(repo).findings]


def owners_things(repo):
    index = (repo.path / ".git/index").read_bytes()
    return index, repo.git("rev-parse", "HEAD"), repo.git("--no-optional-locks", "status", "-s"), repo.git("branch")


def kept(repo, name):
    return [path.read_text() for path in repo.path.glob(f".git/nightdesk-kept/*/{name}")]


@pytest.mark.parametrize("name", DECLARED)
def test_a_hook_that_stopped_is_repaired_once_and_then_the_owner_is_asked(desk, repo, name):
    hook = set_up(repo, name)
    desk.night()
    assert desk.entries() == []
    shutil.rmtree(desk.home / "cache")
    hook.unlink()
    assert not is_blocked(repo)
    repo.write({"staged": "mine", "untracked": "mine"})
    repo.git("add", "staged")
    before = owners_things(repo)
    assert "Fixed itself: a git hook in site runs again" in desk.next_night()
    assert owners_things(repo) == before
    assert is_blocked(repo)

    hook.chmod(0o644)
    assert "needs your approval" in desk.next_night()
    assert not is_blocked(repo)
    assert "it broke again after a repair" in desk.run("show", "t0002").stdout
    desk.run("decide", "approve", "t0002")
    assert "Fixed itself" in desk.next_night()
    assert is_blocked(repo)


@pytest.mark.parametrize("name", DECLARED)
def test_a_hook_that_was_never_installed_waits_for_approval(desk, repo, name):
    provide(name)
    repo.commit(DECLARED[name])
    assert "needs your approval" in desk.night()
    assert not is_blocked(repo)
    desk.run("decide", "approve", "t0001")
    before = owners_things(repo)
    assert "Fixed itself" in desk.next_night()
    assert owners_things(repo) == before
    assert is_blocked(repo)
    assert desk.show("t0001")["state"] == "done"


@pytest.mark.parametrize("name", ["prek", "husky", "folder"])
def test_an_approval_is_void_once_the_code_that_would_run_changes(desk, repo, name):
    provide(name)
    repo.commit(DECLARED[name])
    desk.night()
    desk.run("decide", "approve", "t0001")
    desk.run("decide", "approve", "t0001", status=3)
    repo.commit({path: f"{text}\n# changed\n" for path, text in DECLARED[name].items()})
    assert "Fixed itself" not in desk.next_night()
    assert desk.show("t0001")["needs"] == "owner"
    assert not is_blocked(repo)
    desk.run("decide", "approve", "t0001")
    desk.next_night()
    assert is_blocked(repo)


def test_a_dropped_hook_is_left_alone(desk, repo):
    repo.commit(DECLARED["folder"])
    desk.night()
    desk.run("decide", "drop", "t0001")
    desk.next_night()
    assert len(desk.entries()) == 1
    assert not is_blocked(repo)


def test_an_installer_that_fails_goes_to_the_owner(desk, repo):
    repo.commit(DECLARED["prek"])
    tool = Path.home() / ".local/bin/prek"
    tool.parent.mkdir(parents=True)
    tool.write_text("#!/bin/sh\necho no room; exit 7\n")
    tool.chmod(0o755)
    desk.night()
    desk.run("decide", "approve", "t0001")
    assert "prek exited 7: no room" in desk.next_night()


def test_an_older_copy_follows_the_tracked_hook_each_time_and_is_kept(desk, repo):
    repo.commit({".githooks/pre-commit": "#!/bin/sh\n"})
    install(repo, "folder")
    for script in (FAIL, FAIL + "# again\n"):
        commit_unchecked(repo, {".githooks/pre-commit": script})
        assert "Fixed itself" in desk.next_night()
        assert (repo.path / ".git/hooks/pre-commit").read_text() == script
    assert is_blocked(repo)
    assert sorted(kept(repo, "pre-commit")) == ["#!/bin/sh\n", FAIL]
    assert "nightdesk-kept" in desk.report()


def test_an_edited_copy_is_replaced_only_with_approval_and_a_wrapper_is_fine(repo):
    hook = set_up(repo, "folder")
    hook.write_text("#!/bin/sh\necho mine\n")
    assert verdicts(repo) == ["approval"]
    hook.write_text('#!/bin/sh\nexec sh .githooks/pre-commit "$@"\n')
    assert verdicts(repo) == []


def test_a_tracked_file_is_never_made_executable(repo):
    repo.commit(DECLARED["folder"])
    (repo.path / ".git/hooks/pre-commit").symlink_to("../../.githooks/pre-commit")
    assert verdicts(repo) == ["report"]
    repo.git("config", "core.hooksPath", ".githooks")
    assert verdicts(repo) == ["report"]
    (repo.path / ".githooks/pre-commit").chmod(0o755)
    assert verdicts(repo) == []


@pytest.mark.parametrize("name", ["prek", "husky", "lefthook"])
@pytest.mark.parametrize("value", ["gone", ""])
def test_a_hooks_path_that_leads_nowhere_is_repaired(repo, name, value):
    set_up(repo, name)
    repo.git("config", "core.hooksPath", value)
    assert not is_blocked(repo)
    assert verdicts(repo) == ["repair"]
    mend(repo)
    assert is_blocked(repo)
    assert kept(repo, "core.hooksPath.local") == [f"{value}\n"]


def test_a_redundant_hooks_path_is_no_fault_and_does_not_stop_an_install(repo):
    hook = set_up(repo, "pre-commit")
    repo.git("config", "core.hooksPath", ".git/hooks")
    assert verdicts(repo) == []
    hook.unlink()
    mend(repo)
    assert is_blocked(repo)


def test_a_stage_that_a_plain_install_leaves_out_is_found_with_the_program_off_every_path(repo):
    repo.commit({CONFIG: checks(["commit-msg"])})
    install(repo, "pre-commit")
    assert not is_blocked(repo)
    assert ([finding.subject for finding in look(repo).findings], verdicts(repo)) == (["commit-msg"], ["approval"])
    mend(repo)
    assert is_blocked(repo)


@pytest.mark.parametrize(
    ("files", "hooks"),
    [
        ({CONFIG: checks(["commit", "push", "manual"])}, ["pre-commit"]),
        ({CONFIG: checks(["manual"])}, []),
        ({CONFIG: checks(default_install_hook_types=["pre-commit", "pre-push"])}, ["pre-commit", "pre-push"]),
        ({CONFIG: "\ufeff" + checks(["push"]) + "\r\n"}, ["pre-push"]),
        ({"prek.toml": '[[repos]]\nrepo = "builtin"\nhooks = [{id = "check-yaml"}]\n'}, ["pre-commit"]),
        ({".config/lefthook.jsonc": '{"pre-push": {"jobs": ["//"],}, // why\n}'}, ["pre-push"]),
        ({"lefthook.yml": "# nothing yet\n"}, []),
        ({"lefthook.yml": "pre-commit: {skip: true}\n"}, []),
        ({"examples/hooks/pre-commit": FAIL, "src/hooks/use-thing": ""}, []),
        ({"3rdparty/.githooks/pre-commit": FAIL, "tools/.githooks/pre-push": FAIL}, ["pre-push"]),
    ],
)
def test_what_counts_as_declared(repo, files, hooks):
    repo.commit(files)
    seen = look(repo)
    assert ([finding.subject for finding in seen.findings], seen.skips) == (hooks, [])


def test_a_json_config_too_large_for_its_parser_is_a_named_skip(repo):
    repo.commit({"lefthook.jsonc": "{}" + " " * MAX_JSON5_BYTES})
    assert [(skip.file, skip.reason) for skip in look(repo).skips] == [
        ("lefthook.jsonc", "it is larger than 100,000 bytes")
    ]


def test_lefthook_shows_by_its_own_note_which_deleted_hook_was_installed(repo):
    provide("lefthook")
    repo.commit({"lefthook.yml": DECLARED["lefthook"]["lefthook.yml"] + "pre-push: {jobs: [{run: exit 1}]}\n"})
    run(repo, "lefthook", "install", "pre-commit")
    (repo.path / ".git/hooks/pre-commit").unlink()
    assert verdicts(repo) == ["repair", "approval"]
    mend(repo)
    assert verdicts(repo) == []


@pytest.mark.parametrize("name", ["prek", "lefthook"])
def test_a_script_in_the_way_is_kept(repo, name):
    set_up(repo, name).write_text("#!/bin/sh\necho mine\n")
    mend(repo)
    assert is_blocked(repo)
    assert kept(repo, "pre-commit") == ["#!/bin/sh\necho mine\n"]


def test_a_shim_whose_program_moved_is_written_again(repo):
    repo.commit({**DECLARED["prek"], ".gitignore": ".venv\n"})
    hook = install(repo, "prek")
    hook.write_text(hook.read_text().replace("PREK=/", "PREK=/gone/"))
    assert verdicts(repo) == ["report"]
    (repo.path / ".venv/bin").mkdir(parents=True)
    (repo.path / ".venv/bin/prek").symlink_to(need("prek"))
    assert verdicts(repo) == ["repair"]
    mend(repo)
    assert is_blocked(repo)


def test_a_program_that_the_repository_tracks_is_never_the_installer(repo):
    repo.write({".venv/bin/prek": "#!/bin/sh\n"})
    (repo.path / ".venv/bin/prek").chmod(0o755)
    repo.commit(DECLARED["prek"])
    [finding] = look(repo).findings
    assert finding.report
    assert "pre-commit or prek was not found" in finding.message


@pytest.mark.parametrize(("name", "blocked"), [("pre-commit", True), ("husky", False)])
def test_in_a_linked_worktree_only_husky_needs_a_repair(repo, tmp_path, name, blocked):
    set_up(repo, name)
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = type(repo)(tmp_path / "linked")
    assert is_blocked(linked) == blocked
    assert (verdicts(repo), verdicts(linked)) == (([], []) if blocked else (["report"], ["repair"]))
    mend(linked)
    assert is_blocked(linked)
    assert verdicts(repo) == []


@pytest.mark.parametrize("name", ["prek", "husky", "folder"])
def test_a_global_hooks_path_is_the_owners_call(repo, tmp_path, name):
    provide(name)
    repo.commit(DECLARED[name])
    repo.git("config", "--global", "core.hooksPath", tmp_path / "all")
    assert verdicts(repo) == ["report"]


def test_hooks_that_were_switched_off_stay_off(repo):
    set_up(repo, "folder")
    repo.git("config", "core.hooksPath", "/dev/null")
    assert verdicts(repo) == ["report"]


def test_two_managers_are_the_owners_call_unless_one_calls_the_other(repo):
    provide("prek")
    repo.commit(DECLARED["prek"])
    set_up(repo, "husky")
    assert verdicts(repo) == ["report"]
    commit_unchecked(repo, {".husky/pre-commit": "prek run\n"})
    assert verdicts(repo) == []


def test_a_hook_is_not_installed_beside_a_checkout_that_lacks_its_config(repo):
    provide("prek")
    repo.commit(DECLARED["prek"])
    repo.write({CONFIG: None})
    assert verdicts(repo) == ["skip"]


@pytest.mark.parametrize("text", ["repos: [", "- a list", "repos: [{hooks: [{stages: [[]]}]}]"])
def test_a_config_that_cannot_be_understood_is_a_named_skip(repo, text):
    repo.commit({CONFIG: text})
    assert [(skip.file, skip.reason) for skip in look(repo).skips] == [(CONFIG, "it is not a valid pre-commit config")]


def test_a_bare_repository_has_no_hooks_to_mend(repo, tmp_path):
    repo.commit(DECLARED["folder"])
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    assert scan(target(tmp_path / "bare"), ["stale-gate"]) == ([], [])


def test_a_project_with_nothing_declared_is_known_from_the_cache(repo, tmp_path, monkeypatch):
    repo.commit({"a": "b"})
    place, verbs, start = target(repo.path), [], Git.start
    scan(place, ["stale-gate", "pack-drift"], tmp_path / "cache")
    monkeypatch.setattr(Git, "start", lambda git, *args, **keys: verbs.append(args[0]) or start(git, *args, **keys))
    assert scan(place, ["stale-gate", "pack-drift"], tmp_path / "cache") == ([], [])
    assert verbs == []
