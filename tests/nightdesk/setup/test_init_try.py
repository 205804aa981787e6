import os
import shutil
from types import SimpleNamespace

import pytest

from drain.chores.recipes import RECIPES
from fleet.home import Home
from nightdesk.doctor import commands
from nightdesk.runtime import config
from nightdesk.setup import config_edit
from nightdesk.setup.recipes import RecipeOffer, write_recipe
from tests.nightdesk.setup.test_init_offers import on_a_terminal
from tests.repos import Repo

TESTS = """import unittest
class A(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): assert {}
    @unittest.skip("later")
    def test_c(self): pass
"""


def loaded(desk):
    return config.load(Home(desk.home))


def test_each_project_is_green_red_or_missing_and_only_what_works_is_kept(desk, tmp_path):
    unit = "unit:\n\tpython3 -m unittest\n"
    projects = {
        "green": {"Makefile": f"test: lint unit\nlint:\n\tfalse\n{unit}", "test_a.py": TESTS.format(True)},
        # The narrower, green guess must not win.
        "red": {"Makefile": "test:\n\tpython3 -m unittest a.spec\n", "a/spec.py": TESTS.format(False)},
        "lacking": {"Makefile": "test:\n\tno-such-tool\n"},
        "slow": {"Makefile": "test:\n\tsleep 60\n"},
        "tap": {"Makefile": "test:\n\t@cat summary; false\n", "summary": "# tests 3\n# pass  2\n# fail  1\n"},
        "bare": {"a": ""},
    }
    projects["red"]["test_one.py"] = TESTS.split("    def test_b")[0]
    for name, files in projects.items():
        desk.enrol(Repo(tmp_path / name, files), **({"timeout": "1s"} if name == "slow" else {}))
    before = loaded(desk)
    assert desk.json("init")["tried"] == []
    assert loaded(desk) == before

    tried = {row["name"]: row for row in desk.json("init", "--try")["tried"]}
    assert tried["green"]["message"] == "green on main, with 2 tests and 1 skipped."
    assert tried["green"]["left_out"][0].startswith("`make test` is passed over, since it exited 2")
    assert tried["tap"]["message"].startswith("red on main, with 3 tests, 1 failing, and 0 skipped")
    assert [tried["red"][key] for key in ("status", "tests", "failed")] == ["red", 2, 1]
    assert tried["lacking"]["message"].startswith("missing the program `no-such-tool`")
    assert "`timeout`" in tried["slow"]["mend"]
    assert tried["bare"]["status"] == "missing"
    checks = [loaded(desk).project(name).check for name in projects]
    assert checks == ["make -o lint test", "make test", None, None, "make test", None]


def test_a_submodule_that_cannot_be_had_is_missing_and_not_red(desk, repo):
    repo.commit(
        {"Makefile": "test:\n\tcat data/a\n", ".gitmodules": '[submodule "data"]\npath = data\nurl = ../gone\n'}
    )
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},data")
    repo.git("commit", "-m", "Add data")
    [row] = desk.json("init", "--try")["tried"]
    assert row["status"] == "missing"
    assert "the submodule data is empty" in row["mend"]


def test_a_green_guess_ends_the_search_and_doctor_says_the_same(desk, repo):
    repo.commit({"Makefile": "test:\n\ttrue\n", "test_stray.py": TESTS.format(False)})
    [row] = desk.json("init", "--try")["tried"]
    assert (row["status"], row["check"]) == ("green", "make test")
    home = Home(desk.home)
    assert [result.message for result in commands.check(home, loaded(desk))] == [f"{row['name']}: {row['message']}"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_an_addition_joins_only_if_it_passes_and_rewrites_nothing(desk, repo):
    scripts = '{"test": "node --test", "typecheck": "true", "build": "echo 2 > a"}'
    repo.commit({"package.json": f'{{"scripts": {scripts}}}', "a": "1", "a.test.js": "require('node:test')('a')"})
    [row] = desk.json("init", "--try")["tried"]
    assert (row["check"], row["written"]) == ("npm test && npm run typecheck", ["check"])
    assert row["left_out"] == ["`npm run build` is left out of `check`, since it rewrites files"]


def test_nothing_runs_without_a_yes_and_the_owners_check_stays(desk, repo, tmp_path):
    repo.commit({"Makefile": f"test:\n\ttouch {tmp_path}/ran\n"})
    assert "check: make test" in desk.run("init").stdout
    assert on_a_terminal(desk, [""] * 8, os.defpath).projects[0].check is None
    desk.enrol(repo, check="true")
    assert desk.json("init", "--try")["tried"][0]["check"] == "true"
    assert not (tmp_path / "ran").exists()
    desk.enrol(repo)
    assert on_a_terminal(desk, ["y", *[""] * 8], os.defpath).projects[0].check == "make test"


@pytest.mark.parametrize(
    "text",
    [
        "projects:\n  - /a  # mine\n  - /b\n",
        "projects: [/a, /b]  # mine\n",
        "projects: /a  # mine\n",
        "projects:\n- {path: /a}  # mine\n",
        "projects:\n  - path: /a\n    check:  # mine\n    env: [A]\n",
        "projects:\n  - path: /a\n    # check: guess\n    # check: old # mine\n\n# mine\npush: false",
    ],
)
def test_keys_are_added_to_a_project_in_any_style(desk, text):
    home = Home(desk.home)
    home.config.write_text(text)
    config_edit.add_project_keys(home, "a", {"setup": "a: 'b' #c", "check": "d"}, {"check": "guess"})
    assert config_edit.add_project_keys(home, "a", {"check": "other"}, {}) == []
    project = loaded(desk).projects[0]
    assert (project.setup, project.check) == ("a: 'b' #c", "d")
    assert home.config.read_text().count("# mine") == text.count("# mine")
    assert "guess" not in home.config.read_text()


@pytest.mark.parametrize(
    "names", ["\n      - a  # mine\n      # mine\n      - b  # mine", " [a,  # mine\n      b]  # mine", " a  # mine"]
)
def test_a_recipe_gains_a_project_and_keeps_the_owners_comments(desk, names):
    home = Home(desk.home)
    text = f"projects: [/a, /b, /c]\nchores:\n  relock:\n    projects:{names}\n    use: relock\n"
    home.config.write_text(text)
    before = loaded(desk).chores["relock"].projects
    write_recipe(home, RecipeOffer("relock", ["c"]))
    assert loaded(desk).chores["relock"].projects == [*before, "c"]
    assert home.config.read_text().count("# mine") == text.count("# mine")


def test_recipes_go_to_the_projects_they_fit_and_stay_out_once_taken_out(desk, tmp_path, monkeypatch):
    recipe = SimpleNamespace(
        fits=lambda view: "lock" in view.files,
        covering_bot=lambda view: "Renovate" if "bot" in view.files else None,
        missing_program=lambda view, is_installed: None,
    )
    monkeypatch.setitem(RECIPES, "made-up", recipe)
    for name, files in {"a": ["lock"], "b": ["lock", "bot"], "c": ["other"]}.items():
        desk.enrol(Repo(tmp_path / name, dict.fromkeys(files, "")))
    desk.enrol(Repo(tmp_path / "unready", {"lock": ""}), check="no-such-tool")
    offer = {"name": "made-up", "projects": ["a", "unready"], "covered": {"b": "Renovate"}, "written": False}
    offer["missing"] = {}
    assert (desk.json("init")["recipes"], loaded(desk).chores) == ([offer], {})
    desk.run("init", "--try")
    desk.run("init", "--try", Repo(tmp_path / "d", {"lock": ""}).path)
    assert loaded(desk).chores["made-up"].projects == ["a", "d"]
    for name in ("a", "d"):
        desk.run("remove", name)
    assert loaded(desk).chores == {}
    desk.run("init", "--try", tmp_path / "a")
    assert loaded(desk).chores == {}
