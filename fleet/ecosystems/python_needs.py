"""What a Python project's tests need, from pyproject.toml, setup.cfg, setup.py, tox and requirements files."""

import ast
import re
import sys
from contextlib import suppress
from typing import Any, NamedTuple

from fleet.ecosystems.folder import Folder, parse_ini, table

_TEST_NAME = re.compile(r"(^|[\W_])(test|tests|testing|unit)($|[\W_])")
_DEV_NAME = re.compile(r"(^|[\W_])dev(el|elop|elopment)?($|[\W_])")
_REQUIREMENTS_FILES = ("*requirements*.txt", "requirements/*.txt", "test*/*requirements*.txt")
_NAME = re.compile(r"^\w[\w.-]*(?![\w.+:/-])")
_IMPORT = re.compile(r"^\s*(?:import|from) (\w+)", re.MULTILINE)
_PLUGINS = {"--cov": "pytest-cov", "asyncio_mode": "pytest-asyncio", "--timeout": "pytest-timeout"}

Lists = dict[str, list[str]]  # requirements, by the name of their group, extra or file


class Needs(NamedTuple):
    """Dependency groups, extras, requirements files and single requirements to install."""

    groups: list[str]
    extras: list[str]
    files: list[str]
    packages: list[str]


class PythonProject:
    """All the lists of requirements that a project declares."""

    def __init__(self, folder: Folder) -> None:
        self.pyproject = folder.toml("pyproject.toml")
        self.poetry_groups = _poetry_groups(table(self.pyproject, "tool", "poetry"))
        self.groups = _dependency_groups(table(self.pyproject, "dependency-groups")) | self.poetry_groups
        self.groups |= _pdm_groups(table(self.pyproject, "tool", "pdm", "dev-dependencies"))
        self.pytest_settings = _pytest_settings(folder, self.pyproject)
        self.extras = _extras(folder, self.pyproject)
        names = [name for pattern in _REQUIREMENTS_FILES for name in folder.glob(pattern)]
        self.files = {name: folder.text(name).splitlines() for name in names}
        self.tox = _tox_environment(folder, self.pyproject)
        self._loose = _hatch_requirements(self.pyproject) + _strings(_setup_argument(folder, "tests_require"))
        self._loose += _strings(table(self.pyproject, "tool", "rye").get("dev-dependencies"))
        self._loose += [*table(folder.toml("Pipfile"), "packages"), *table(folder.toml("Pipfile"), "dev-packages")]
        self._always = _strings(table(self.pyproject, "project").get("dependencies"))
        self._always += _strings(table(self.pyproject, "tool", "uv").get("dev-dependencies"))

    @property
    def pytest_packages(self) -> list[str]:
        """pytest, and the plugins without which it refuses the project's settings."""
        settings = str(self.pytest_settings)
        return ["pytest", *(plugin for sign, plugin in _PLUGINS.items() if sign in settings)]

    def declared_names(self) -> list[str]:
        """Return the names of the packages in all the lists, but for the project's own."""
        lists = [*self.groups.values(), *self.extras.values(), *self.files.values(), self.for_tests().packages]
        names = [name.lower() for lines in lists for line in lines for name in _NAME.findall(line)]
        own_name = table(self.pyproject, "project").get("name")
        return [name for name in dict.fromkeys(names) if name != own_name]

    def imported_by(self, sources: list[str]) -> list[str]:
        """Return the declared packages that these sources import. A name that is not declared could be anyone's."""
        imported = {name.lower() for source in sources for name in _IMPORT.findall(source)}
        imported -= sys.stdlib_module_names
        return [name for name in self.declared_names() if name.replace("-", "_") in imported]

    def for_tests(self) -> Needs:
        """Return the lists that are named for the tests. Without any, those with pytest, or else those for `dev`."""
        tox = self.tox or {}
        from_tox = Needs(
            groups=[name for name in tox.get("dependency_groups", []) if name in self.groups],
            extras=[name for name in tox.get("extras", []) if name in self.extras],
            files=[name for name in self.files if any(_names_file(line, name) for line in tox.get("deps", []))],
            packages=[line for line in [*tox.get("deps", []), *self._loose] if re.match(r"\w[^{}:]*$", line)],
        )
        needs = _joined(from_tox, self._named(_TEST_NAME))
        if not self.installs(needs, "pytest"):
            needs = _joined(needs, self.smallest_with("pytest"))
        if not any(needs):
            needs = self._named(_DEV_NAME)
        return needs

    def widened(self, needs: Needs) -> Needs:
        """Return `needs` with every extra but those for the docs, and all that is named for `dev`."""
        extras = [name for name in self.extras if "doc" not in name]
        files = [name for name in self.files if name == "requirements.txt"]
        return _joined(_joined(needs, self._named(_DEV_NAME)), Needs([], extras, files, []))

    def with_package(self, needs: Needs, package: str) -> Needs:
        """Return `needs` with the smallest list that has a package, if there is one and it is wanted."""
        return needs if self.installs(needs, package) else _joined(needs, self.smallest_with(package))

    def smallest_with(self, package: str) -> Needs:
        for kind, lists in (("groups", self.groups), ("extras", self.extras), ("files", self.files)):
            names = [name for name, lines in lists.items() if _has(lines, package)]
            if names:
                smallest = min(names, key=lambda name: len(lists[name]))
                return Needs([], [], [], [])._replace(**{kind: [smallest]})
        return Needs([], [], [], [])

    def installs(self, needs: Needs, package: str) -> bool:
        lists = [self._always, needs.packages]
        lists += [self.groups[name] for name in needs.groups]
        lists += [self.extras[name] for name in needs.extras]
        lists += [self.files[name] for name in needs.files]
        return any(_has(lines, package) for lines in lists)

    def _named(self, pattern: re.Pattern[str]) -> Needs:
        groups, extras, files = (
            list(filter(pattern.search, names)) for names in (self.groups, self.extras, self.files)
        )
        return Needs(groups, extras, files[-1:], [])  # Several files are mostly for several versions.


def _joined(first: Needs, second: Needs) -> Needs:
    return Needs(*(list(dict.fromkeys(one + other)) for one, other in zip(first, second, strict=True)))


def _has(requirements: list[str], package: str) -> bool:
    """Whether a package is among the requirements. A plugin such as pytest-cov brings pytest."""
    plugins = "(-[a-z-]+)?" if package == "pytest" else ""
    return any(re.match(rf"\s*{package}{plugins}(?![\w-])", line, re.IGNORECASE) for line in requirements)


def _names_file(line: str, name: str) -> bool:
    return line.removeprefix("-r").strip().removeprefix("{toxinidir}/") == name


def _strings(value: Any) -> list[str]:
    """Return the strings of a list, or the lines of a text."""
    if isinstance(value, str):
        return [line.partition(" #")[0].strip() for line in value.splitlines() if line.strip()]
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | tuple) else []


def _dependency_groups(groups: dict[str, Any]) -> Lists:
    """Return each group's requirements, with those of the groups that it includes."""
    found = {}
    for name in groups:
        reached = [name]
        for group in reached:  # The list grows on the way.
            items = groups[group] if isinstance(groups[group], list) else []
            included = [str(table(item).get("include-group")) for item in items]
            reached += [other for other in included if other in groups and other not in reached]
        found[name] = [line for group in reached for line in _strings(groups[group])]
    return found


def _poetry_groups(poetry: dict[str, Any]) -> Lists:
    groups = {name: list(table(group, "dependencies")) for name, group in table(poetry, "group").items()}
    if "dev-dependencies" in poetry:
        groups["dev"] = [*groups.get("dev", []), *table(poetry, "dev-dependencies")]
    return {name: packages for name, packages in groups.items() if packages}


def _pdm_groups(groups: dict[str, Any]) -> Lists:
    return {name: [line for line in _strings(lines) if not line.startswith("-")] for name, lines in groups.items()}


def _pytest_settings(folder: Folder, pyproject: dict[str, Any]) -> dict[str, Any]:
    return (
        folder.ini("pytest.ini").get("pytest")
        or table(pyproject, "tool", "pytest")
        or folder.ini("tox.ini").get("pytest")
        or folder.ini("setup.cfg").get("tool:pytest", {})
    )


def _extras(folder: Folder, pyproject: dict[str, Any]) -> Lists:
    extras = {
        **table(_setup_argument(folder, "extras_require")),
        **folder.ini("setup.cfg").get("options.extras_require", {}),
        **table(pyproject, "tool", "poetry", "extras"),
        **table(pyproject, "tool", "flit", "metadata", "requires-extra"),
        **table(pyproject, "project", "optional-dependencies"),
    }
    return {name: _strings(value) for name, value in extras.items() if re.fullmatch(r"\w[\w.-]*", str(name))}


def _hatch_requirements(pyproject: dict[str, Any]) -> list[str]:
    environments = table(pyproject, "tool", "hatch", "envs")
    environment = table(environments, "hatch-test") or table(environments, "test") or table(environments, "default")
    return _strings(environment.get("dependencies")) + _strings(environment.get("extra-dependencies"))


def _setup_argument(folder: Folder, name: str) -> Any:
    """Return an argument of setup.py's call, as far as it is written out. The file is never run."""
    with suppress(SyntaxError, ValueError, RecursionError):
        nodes = list(ast.walk(ast.parse(folder.text("setup.py"))))
        variables = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
        for node in nodes:
            if isinstance(node, ast.keyword) and node.arg == name:
                return _written_out(node.value, variables)
    return None


def _written_out(node: ast.expr, variables: dict[str, ast.expr]) -> Any:
    node = variables.get(ast.unparse(node), node)
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {key.value: _written_out(value, variables) for key, value in pairs if isinstance(key, ast.Constant)}
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return None


def _tox_environment(folder: Folder, pyproject: dict[str, Any]) -> Lists | None:
    """Return the lists of tox's default environment, or None if the project does not use tox."""
    in_pyproject = table(pyproject, "tool", "tox")
    environment = (
        folder.ini("tox.ini").get("testenv")
        or folder.ini("setup.cfg").get("testenv")
        or table(folder.toml("tox.toml"), "env_run_base")
        or table(in_pyproject, "env_run_base")
        or parse_ini(str(in_pyproject.get("legacy_tox_ini", ""))).get("testenv")
    )
    if not environment:
        return None
    lists = {key: _strings(environment.get(key)) for key in ("deps", "extras", "dependency_groups")}
    for key in ("extras", "dependency_groups"):
        lists[key] = [name.strip() for line in lists[key] for name in line.split(",")]
    return lists
