import re
from pathlib import Path

import pytest

from fleet.errors import BadInput
from fleet.home import Home
from nightdesk.runtime import config
from nightdesk.setup import example
from tests.desk import Desk

CLEAN = "projects:\n  - path: /code/café\n    check: make test\nnight:\n  max_tries: 3\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "config.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return config.load(Home(tmp_path))

    return load


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("projects:\n  - path: a\n    chek: x\n", 3, "unknown key 'chek'; did you mean 'check'?"),
        ("projects: []\nworker: {}\n", 2, "did you mean 'workers'?"),
        ("projects:\n  - path: a\n    check: x\n    check: y\n", 4, "duplicate key 'check', first given on line 3"),
        ("projects:\n  - a/site\n  - b/site\n", 3, "two projects are called 'site'"),
        ("projects: []\nallow:\n  - dead-paths\n", 3, "did you mean 'dead-path'?"),
        ("allow: [advisory]\nprojects:\n  - path: a\n    allow: [dead-path]\n", 4, "'dead-path' is not a class"),
        ("projects:\n  - name: a\n", 2, "either 'path' or 'url'"),
        ("projects:\n  - git@example.invalid:me/a.git\n", 2, "give it as 'url'"),
        ("projects:\n  - path: a\n    env: [CI=1]\n", 3, "a variable's name, without its value"),
        ("projects: []\nnight:\n  max_duration: 4\n", 3, "a duration such as 90s"),
        ("projects: []\nnight:\n  max_tries: -1\n", 3, "0 or more"),
        ("projects: []\nworkers:\n  w: {mode: exce}\n", 3, "did you mean 'exec'?"),
        ("projects: []\nworkers:\n  w: {timeout: 1m}\n", 3, "needs an 'agent' or a 'command'"),
        ("projects:\n\t- a\n", 2, "not tabs"),
        ("format: 99\nprojects: []\nnew_key: 1\n", 1, "upgrade nightdesk"),
        ("night: {}\n", 1, "'projects' is missing"),
        (CLEAN.encode("latin-1"), 2, "save the file as UTF-8"),
    ],
)
def test_an_error_gives_the_file_the_line_and_the_cause(load, tmp_path, text, line, cause):
    with pytest.raises(BadInput) as error:
        load(text)
    assert str(error.value).startswith(f"{tmp_path}/config.yaml:{line}: ")
    assert cause in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "---\n" + CLEAN.replace("\n", "  \n\n").rstrip(),
        CLEAN.replace("max_tries: 3", 'Max-Tries: "3"').replace("café", "café/"),
        '{"projects": [{"path": "/code/café", "check": "make test"}], "night": {"max_tries": 3}}',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(load, text):
    assert load(text) == load(CLEAN)


def test_values_have_the_type_of_their_key(load):
    (project,) = load("projects:\n  - {path: a, name: no, base: 3.10, check: true}\n").projects
    assert (project.name, project.base, project.check) == ("no", "3.10", "true")


def test_paths_are_completed_and_give_the_names(load, tmp_path):
    projects = load("projects:\n  - ~/a/\n  - b\n  - url: git@example.invalid:c.git\n").projects
    assert [(p.name, p.path) for p in projects] == [("a", f"{Path.home()}/a"), ("b", f"{tmp_path}/b"), ("c", None)]


def test_the_starters_commented_limits_are_the_defaults(load):
    text = example.annotated_config()
    uncommented = re.sub(r"^# (allow:|night:|  max_duration:|  max_tries:)", r"\1", text, flags=re.MULTILINE)
    assert "\nnight:\n" in uncommented and "\n  max_tries: 10" in uncommented
    assert load(uncommented) == load(text)


def test_the_flag_outranks_the_variable_which_outranks_the_platform(monkeypatch, tmp_path):
    assert Path.home() in Home.locate().root.parents
    monkeypatch.setenv("NIGHTDESK_HOME", str(tmp_path / "a"))
    assert (Home.locate().root, Home.locate(tmp_path / "b").root) == (tmp_path / "a", tmp_path / "b")


def test_a_command_without_a_desk_points_to_init(tmp_path):
    fresh = Desk(tmp_path / "home")
    assert "nightdesk init" in fresh.run("night", status=2).stderr
    assert not fresh.home.exists()
