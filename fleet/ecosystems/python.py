"""Guesses for uv, Poetry, pip and tox projects.

The environment is `.venv` in the checkout, where the desk's hooks for test results reach it. A `.gitignore` inside it
keeps it out of the work. A project with a lock is only ever installed from it, or `check` would not test the lock.
"""

import re
import shlex
from typing import NamedTuple

from fleet.ecosystems.folder import Folder, table
from fleet.ecosystems.managers import Manager
from fleet.ecosystems.model import Guess, chain, is_installed
from fleet.ecosystems.python_needs import Needs, PythonProject
from fleet.ecosystems.scripts import make_commands

_TEST_FILES = ("test*.py", "*_test.py", "test*/**/*.py", "*/test*/*.py", "*/test_*.py", "src/*/test*/*.py")
_MOST_FILES_READ = 50
_PYTEST_STYLE = re.compile(r"^(import pytest|from pytest|(async )?def test|class Test\w*:)", re.MULTILINE)
_IN_VENV = ". .venv/bin/activate && "
_IN_PROJECT = "POETRY_VIRTUALENVS_IN_PROJECT=true"


class _Environment(NamedTuple):
    """A `setup`, and what goes before a program to start it in the environment which that makes."""

    setup: str | None
    run: str


def python_guesses(folder: Folder, manager: Manager | None) -> list[Guess]:
    project = PythonProject(folder)
    test_files = [name for pattern in _TEST_FILES for name in folder.glob(pattern) if not name.startswith(".")]
    if not (manager or test_files):
        return []
    needs = project.for_tests()
    sources = [folder.text(name) for name in test_files[:_MOST_FILES_READ]]
    uses_pytest = project.installs(needs, "pytest") or folder.has("pytest.ini", "conftest.py")
    uses_pytest = uses_pytest or bool(project.pytest_settings) or any(map(_PYTEST_STYLE.search, sources))
    tests = [*make_commands(folder, "test", "tests"), *_test_commands(folder, test_files, uses_pytest=uses_pytest)]
    type_checks = _type_checks(folder, project)
    with_types = project.with_package(needs, "mypy") if type_checks else needs
    if not project.installs(with_types, "mypy"):
        type_checks = []
    has_tests = bool(tests)
    if not has_tests:
        tests, type_checks = type_checks, []

    guesses = []
    # Tests often skip themselves for lack of an optional package.
    optional = [name for name in project.imported_by(sources) if not project.installs(with_types, name)]
    best = with_types._replace(packages=[*with_types.packages, *optional])
    choices = (best, project.widened(with_types), needs)
    families = [_environments(folder, project, manager, wanted, uses_pytest=uses_pytest) for wanted in choices]
    families.append(_bare_environments(folder, project, manager, sources, uses_pytest=uses_pytest))
    for family in families:
        for setup, run in family:
            # The tests come first in `check`, so an activated environment still holds for the additions.
            additions = tuple(run.removeprefix(_IN_VENV) + command for command in type_checks)
            guesses += [Guess(setup, run + test, additions, None, has_tests, family[0].setup) for test in tests]
    if project.tox:
        tox = _launcher("tox")
        # Its first run alone makes the environment, so that a registry's outage is not taken for a red base.
        guesses.append(Guess(f"{tox} -e py --notest", f"{tox} -e py"))
    return guesses


def _launcher(tool: str) -> str:
    """Return the command that starts a Python tool, through uv if the tool is not installed."""
    if is_installed(tool) or not is_installed("uv"):
        return tool
    return f"uvx {tool}" if is_installed("uvx") else f"uv tool run {tool}"


def _test_commands(folder: Folder, test_files: list[str], *, uses_pytest: bool) -> list[str]:
    test_folder = next((name for name in ("tests", "test") if folder.has(f"{name}/**/*.py")), None)
    commands = ["python manage.py test"] if folder.has("manage.py") else []
    if uses_pytest:
        commands.append("python -m pytest")
    elif test_files:
        is_found_from_top = not test_folder or folder.has(f"{test_folder}/__init__.py")
        commands.append("python -m unittest discover" + ("" if is_found_from_top else f" -s {test_folder}"))
    if uses_pytest and test_folder:  # This leaves out examples and benchmarks, which may not import.
        commands.append(f"python -m pytest {test_folder}")
    if uses_pytest:  # pytest does not look for files of these names.
        commands += [f"python -m pytest {name}" for name in ("test.py", "tests.py") if folder.has(name)]
    return commands + [f"python {name}" for name in ("runtests.py", "tests/runtests.py") if folder.has(name)]


def _type_checks(folder: Folder, project: PythonProject) -> list[str]:
    """Return the command for mypy, if the project has settings for it."""
    settings = (
        table(project.pyproject, "tool", "mypy")
        or folder.ini("mypy.ini").get("mypy")
        or folder.ini("setup.cfg").get("mypy")
    )
    if not settings:
        return []
    if {"files", "packages", "modules"} & set(settings):
        return ["mypy"]
    packages = [name.partition("/")[0] for name in folder.glob("*/__init__.py") if not name.startswith("test")]
    return [shlex.join(["mypy", *(["src"] if folder.has("src/**/*.py") else packages or ["."])])]


def _environments(
    folder: Folder, project: PythonProject, manager: Manager | None, needs: Needs, *, uses_pytest: bool
) -> list[_Environment]:
    """Return the ways to install `needs`, best first."""
    if manager and manager.name != "pip":
        declared = Needs(needs.groups, needs.extras, [], [])
        lacks_pytest = uses_pytest and not project.installs(declared, "pytest")
        if manager.name == "uv":
            return _with_uv(folder, manager, declared, lacks_pytest=lacks_pytest)
        return _with_poetry(project, manager, declared, lacks_pytest=lacks_pytest)
    arguments = _pip_arguments(project, manager, needs)
    if uses_pytest:
        arguments += [name for name in project.pytest_packages if not project.installs(needs, name)]
    return _with_pip(folder, project, arguments)


def _bare_environments(
    folder: Folder, project: PythonProject, manager: Manager | None, sources: list[str], *, uses_pytest: bool
) -> list[_Environment]:
    """Return the ways to install only the product and what its tests use, for when old tools no longer install."""
    packages = project.imported_by(sources)
    if uses_pytest:
        plugins = [name for name in project.declared_names() if name.startswith("pytest-")]
        packages = list(dict.fromkeys([*project.pytest_packages, *plugins, *packages]))
    if manager and manager.lock:
        if manager.name != "poetry":
            return []
        poetry = _launcher("poetry")
        add = shlex.join(["pip", "install", *packages])
        setup = chain(f"{_IN_PROJECT} {poetry} install --only=main", f"{poetry} run {add}" if packages else None)
        return [_Environment(setup, f"{poetry} run ")]
    return _with_pip(folder, project, _pip_arguments(project, manager, Needs([], [], [], packages)))


def _with_pip(folder: Folder, project: PythonProject, arguments: list[str]) -> list[_Environment]:
    if not arguments:
        return [_Environment("python3 -m venv --without-pip .venv && echo '*' > .venv/.gitignore", _IN_VENV)]
    wanted = shlex.join(arguments)
    setups = [f"python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install {wanted}"]
    if is_installed("uv"):  # It takes a second where pip takes ten.
        setups.insert(0, f"uv venv && uv pip install --python .venv {wanted}")
    hide_metadata = _hide_egg_info(folder, project) if "-e" in arguments else None
    return [_Environment(chain(setup, hide_metadata), _IN_VENV) for setup in setups]


def _with_uv(folder: Folder, manager: Manager, needs: Needs, *, lacks_pytest: bool) -> list[_Environment]:
    project = PythonProject(folder)
    options = ["--all-packages"] if table(project.pyproject, "tool", "uv", "workspace") else []
    options += [f"--group={name}" for name in needs.groups if name != "dev"]
    options += [f"--extra={name}" for name in needs.extras]
    # With `--locked`, a lock that is out of step would stop the very chore that mends it.
    frozen = ["--frozen"] if manager.lock else []
    syncs = [shlex.join(["uv", "sync", *frozen, *options])]
    if folder.has(".python-version"):  # That version may be neither installed nor within reach.
        syncs.append(f"{syncs[0]} --python python3")
    if not manager.lock:
        syncs = [chain(sync, "git clean -fqx uv.lock") for sync in syncs]
    is_locked = 'name = "pytest"' in folder.text("uv.lock") and "--all-packages" in options
    add_pytest = "uv pip install pytest" if lacks_pytest and not is_locked else None
    return [_Environment(chain(sync, add_pytest, _hide_egg_info(folder, project)), manager.run) for sync in syncs]


def _with_poetry(project: PythonProject, manager: Manager, needs: Needs, *, lacks_pytest: bool) -> list[_Environment]:
    poetry = _launcher("poetry")
    groups = table(project.pyproject, "tool", "poetry", "group")
    options = [f"--with={name}" for name in needs.groups if table(groups, name).get("optional")]
    options += [f"--extras={name}" for name in needs.extras]
    install = f"{_IN_PROJECT} {poetry} " + shlex.join(["install", *options])
    installs = [install, f"{install} --no-root"]
    if manager.lock:  # Poetry refuses a lock that is out of step.
        installs.append(chain(f"{poetry} lock", install, "git checkout -q poetry.lock"))
    else:
        installs = [chain(command, "git clean -fqx poetry.lock") for command in installs]
    add_pytest = f"{poetry} run pip install pytest" if lacks_pytest else None
    return [_Environment(chain(command, add_pytest), f"{poetry} run ") for command in installs]


def _pip_arguments(project: PythonProject, manager: Manager | None, needs: Needs) -> list[str]:
    """Return what to give `pip install`. A group is spelled out, since pip before 25.1 knows none."""
    arguments = []
    files = needs.files
    if manager and manager.manifest != "requirements.txt":
        arguments += ["-e", f".[{','.join(needs.extras)}]" if needs.extras else "."]
    is_application = not table(project.pyproject, "project") and "requirements.txt" in project.files
    if is_application:
        files = list(dict.fromkeys(["requirements.txt", *files]))
    for name in files:
        arguments += ["-r", name]
    packages = [line for name in needs.groups for line in project.groups[name]]
    return arguments + list(dict.fromkeys(packages + needs.packages))


def _hide_egg_info(folder: Folder, project: PythonProject) -> str | None:
    """Return a command that keeps what setuptools writes beside the source out of the work, unless git ignores it."""
    backend = str(table(project.pyproject, "build-system").get("build-backend", "setuptools"))
    if "setuptools" not in backend or "egg" in folder.text(".gitignore"):
        return None
    return "find . -maxdepth 2 -name '*.egg-info' -exec cp .venv/.gitignore {} ';'"
