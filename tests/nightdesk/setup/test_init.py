import stat
from pathlib import Path

import pytest
from msgspec import structs

from fleet.home import Home
from nightdesk.runtime import config
from tests.repos import Repo

PAGE = {"README.md": "# Hello\n"}


@pytest.fixture
def code(tmp_path):
    return tmp_path / "code"


def theirs(path):
    repo = Repo(path)
    repo.git("commit", "--allow-empty", "-m", "Theirs", "--author", "Other <other@example.invalid>")
    return repo


def loaded(desk):
    return config.load(Home(desk.home))


def names(desk):
    return [project.name for project in loaded(desk).projects]


def write_config(desk, text):
    desk.home.mkdir(exist_ok=True)
    (desk.home / "config.yaml").write_bytes(text.encode())
    return desk.home / "config.yaml"


def test_a_folder_enrols_own_repositories_and_lists_the_rest(fresh, code):
    mine = Repo(code / "work" / "mine", PAGE)
    mine.git("worktree", "add", "-q", code / "tree")
    (code / "alias").symlink_to(mine.path)
    theirs(code / "theirs")
    Repo(code / "empty")
    Repo(code / "node_modules" / "package", PAGE)
    (code / "hollow" / ".git").mkdir(parents=True)
    outcome = fresh.json("init", code)
    assert names(fresh) == ["mine"]
    assert outcome["already"] == []
    assert {Path(row["path"]).name: row["reason"] for row in outcome["left_out"]} == {
        "empty": "you have not committed to it",
        "hollow": f"not a git repository: {code}/hollow",
        "theirs": "you have not committed to it",
        "tree": f"a worktree of {mine.path}",
    }


def test_a_corrupt_repository_does_not_stop_the_others(fresh, code):
    Repo(code / "good", PAGE)
    (Repo(code / "bad", PAGE).path / ".git/refs/heads/main").write_text("1" * 40 + "\n")
    assert "bad object" in fresh.run("init", code).stdout
    assert names(fresh) == ["good"]


def test_one_named_directly_is_always_enrolled(fresh, code):
    fresh.run("init", theirs(code / "theirs").path, code)
    assert names(fresh) == ["theirs"]


def test_without_a_git_identity_it_says_why_nothing_is_enrolled(fresh, code):
    Repo(code / "mine", PAGE)
    (Path.home() / ".gitconfig").unlink()
    assert "git has no user.email" in fresh.run("init", code, EMAIL=None).stdout
    assert names(fresh) == []


def test_clashing_names_are_told_apart(fresh, code):
    for folder in ("a/site", "b/site", "c/b/site"):
        Repo(code / folder, PAGE)
    fresh.run("init", code)
    assert names(fresh) == ["site", "b-site", "site-2"]


def test_awkward_folder_names_are_read_back_as_they_are(fresh, code):
    paths = [Repo(code / name, PAGE).path for name in ("a: b #c", "null", "日本 🌙", "it's [x]")]
    fresh.run("init", code)
    assert [project.path for project in loaded(fresh).projects] == sorted(map(str, paths))


@pytest.mark.parametrize(("name", "cause"), [("missing", "does not exist"), ("plain", "no git repository")])
def test_a_wrong_path_writes_nothing(fresh, code, name, cause):
    (code / "plain").mkdir(parents=True)
    assert cause in fresh.run("init", Repo(code / "mine", PAGE).path, code / name, status=2).stderr
    assert not fresh.home.exists()


def test_the_home_is_for_its_owner_alone(fresh, code):
    fresh.home.mkdir(mode=0o755)
    fresh.run("init", Repo(code, PAGE).path)
    assert stat.S_IMODE(fresh.home.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("files", "check", "setup"),
    [
        ({"Makefile": "check := 1\ntest:\n\ttrue\n"}, "make test", None),
        ({"package.json": '{"scripts": {"test": "jest"}}', "package-lock.json": "{}"}, "npm test", "npm ci"),
        ({"go.mod": "module a\n", "a_test.go": ""}, "go test ./...", None),
        (PAGE, None, None),
    ],
)
def test_a_suggestion_counts_only_once_uncommented(fresh, code, files, check, setup):
    fresh.run("init", Repo(code, files).path)
    assert loaded(fresh).projects[0].check is None
    write_config(fresh, (fresh.home / "config.yaml").read_text().replace("    # check", "    check"))
    write_config(fresh, (fresh.home / "config.yaml").read_text().replace("    # setup", "    setup"))
    (project,) = loaded(fresh).projects
    assert (project.check, project.setup) == (check, setup)


def test_an_uncommented_check_is_run_by_the_night(fresh, code, tmp_path):
    repo = Repo(code / "site", {"Makefile": f"test:\n\ttouch {tmp_path}/ran\n", "test.sh": "test -f made\n"})
    fresh.run("init", code)
    text = (fresh.home / "config.yaml").read_text().replace("    # check", "    check")
    write_config(fresh, text + "workers: {script: {command: [touch, made]}}\nsandbox: off\n")
    fresh.add()
    fresh.night()
    assert (tmp_path / "ran").exists()
    assert len(repo.branches()) == 1


@pytest.mark.parametrize(
    "text",
    [
        "# mine 日本 🌙\nprojects:\n  - path: /a  # é\n    check: x\n\n# mine too\nnight: {max_tries: 1}\n",
        "\ufeff# mine\r\nprojects:\r\n- /a\r\nnight:\r\n  max_tries: 1",
        "projects:\n    -   path: /a\n        check: |\n            x\n            # mine\n",
        "---\nprojects: &all # mine\n  - /a\n...\n",
        "projects: [/é, {path: /b}]  # mine\n",
        "projects: [\n  /a,  # mine\n]\n",
        "projects: []  # mine\nnight: {max_tries: 1}\n",
        "projects:  # mine\nnight: {max_tries: 1}\n",
        "projects: null  # mine\n",
        "projects: /a  # mine\nnight: {max_tries: 1}\n",
        "projects:\n  /a  # mine\n",
        "projects: {path: /a, check: x}  # mine\n",
        "projects:\n  path: /a  # mine\n  check: x\nnight: {max_tries: 1}\n",
        '# mine\n{"projects": [], "night": {"max_tries": 1}}',
        '# mine\n{"projects": "/a"}',
    ],
)
def test_a_rerun_keeps_edits_in_any_style(fresh, code, text):
    config = write_config(fresh, text)
    before = loaded(fresh)
    fresh.run("init", Repo(code, PAGE).path)
    after = loaded(fresh)
    assert after.projects[-1].path == str(code)
    assert structs.replace(after, projects=after.projects[:-1]) == before
    assert config.read_text().count("# mine") == text.count("# mine")


@pytest.mark.parametrize("text", ["", "# mine", "night: {max_tries: 1}\n"])
def test_a_config_without_projects_gets_them(fresh, code, text):
    config = write_config(fresh, text)
    fresh.run("init", Repo(code, PAGE).path)
    assert names(fresh) == ["code"]
    assert config.read_text().startswith(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("projects: []\nnigt: {}\n", "config.yaml:2"), ("allow: &none []\nprojects: *none\n", "add these by hand")],
)
def test_a_config_that_cannot_be_extended_is_left_alone(fresh, code, text, cause):
    config = write_config(fresh, text)
    assert cause in fresh.run("init", Repo(code, PAGE).path, status=2).stderr
    assert config.read_text() == text


def test_a_project_that_was_taken_out_stays_out_until_it_is_named(fresh, code):
    Repo(code / "a", PAGE)
    Repo(code / "b", PAGE)
    fresh.run("init", code)
    config = write_config(fresh, f"projects:\n  - {code}/a\n")
    outcome = fresh.json("init", code)
    assert (outcome["already"], outcome["left_out"][0]["reason"]) == (["a"], "you took it out of the config")
    assert config.read_text() == f"projects:\n  - {code}/a\n"
    fresh.run("init", code / "b")
    assert names(fresh) == ["a", "b"]


def test_a_linked_config_keeps_its_link_and_its_mode(fresh, code, tmp_path):
    real = write_config(fresh, "projects: []\n").rename(tmp_path / "dotfile")
    real.chmod(0o640)
    (fresh.home / "config.yaml").symlink_to(real)
    fresh.run("init", Repo(code, PAGE).path)
    assert str(code) in real.read_text()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_projects_that_are_merged_in_from_elsewhere_are_left_alone(fresh, code):
    config = write_config(fresh, "{<<: {projects: [/a]}}\n")
    assert "add these by hand" in fresh.run("init", Repo(code, PAGE).path, status=2).stderr
    assert config.read_text() == "{<<: {projects: [/a]}}\n"


def test_a_project_keeps_its_name_when_its_folder_is_renamed(fresh, code):
    fresh.run("init", Repo(code / "before", PAGE).path)
    (code / "before").rename(code / "after")
    write_config(fresh, (fresh.home / "config.yaml").read_text().replace("code/before", "code/after"))
    assert [(project.name, Path(project.path).name) for project in loaded(fresh).projects] == [("before", "after")]
