"""Which whole files decide how the tests are run, beyond those that are known by their names."""

import posixpath
import re
import sys
from functools import cached_property

from drain.harness import names
from drain.harness.route import Route
from drain.harness.snapshot import Snapshot

_RUNNER_CONFIG = re.compile(r"(^|/)((jest|vitest|vite)\.[^/]*|\.mocharc[^/]*|package\.json)$")
_LOADED_BY_KEY = re.compile(
    r"""\b(?:setupFiles\w*|globalSetup|globalTeardown|reporters|testEnvironment|environment|testRunner|runner|preset
    |resolver|testSequencer|testResultsProcessor|snapshotSerializers|snapshotResolver|transform|require)
    ["']?\s*:\s*(\[[^\]]*\]|\{[^}]*\}|.*)""",
    re.VERBOSE,
)
_RELATIVE_IMPORT = re.compile(r"""(?:from |import |require\()["'](\.[^"']+)["']""")
_QUOTED = re.compile(r"""["']([^"'\s]+)["']""")
_PYTEST_CONFIG = re.compile(r"(^|/)(conftest\.py|pytest\.ini|pyproject\.toml|tox\.ini|setup\.cfg)$")
_PYTEST_PLUGINS = re.compile(r"""pytest_plugins\s*=\s*([\[(][^\])]*|.*)|[\s"']-p["', ]*([\w.]+)""")
_REQUIREMENTS = ("pyproject.toml", "setup.cfg", "requirements.txt", "requirements-dev.txt")
_CHANGES_CONTENT = re.compile(r"\s(filter=|ident\b|working-tree-encoding|eol=crlf)")


class SettingsFiles:
    """Tells the settings among the files of the base and of the work."""

    def __init__(self, before: Snapshot, after: Snapshot, route: Route) -> None:
        self._before = before
        self._after = after
        self._route = route

    def has(self, path: str) -> bool:
        if names.is_settings(path) or self._route.uses_task_file(path):
            return True
        if path in self._loaded or posixpath.splitext(path)[0] in self._loaded:
            return True
        name = posixpath.basename(path)
        if name == ".gitignore":
            return self._hides_tracked_files(path)
        if name == ".gitattributes":
            return any(map(_CHANGES_CONTENT.search, self._changed_lines(path)))
        if name == "setup.py":
            return any("pytest11" in line for line in self._changed_lines(path))
        return self._became_link(path) or self._shadows_module(path)

    @cached_property
    def _loaded(self) -> set[str]:
        """The files that the base's commands and configs have a runner load. Some lack their suffix."""
        loaded = {posixpath.normpath(name) for name in self._route.loaded}
        plugins = set(self._route.loaded)
        for path in self._before.view.files:
            if _RUNNER_CONFIG.search(path) and "node_modules/" not in path:
                loaded |= self._loaded_by_config(path)
            elif _PYTEST_CONFIG.search(path):
                for listed, flagged in _PYTEST_PLUGINS.findall(self._before.text(path)):
                    plugins.update(_QUOTED.findall(listed), [flagged])
        loaded |= {plugin.replace(".", "/") for plugin in plugins if self._is_only_plugin(plugin)}
        linked = {target for link, target in self._before.view.symlinks.items() if names.is_settings(link)}
        return {path for path in loaded if not names.is_surely_test(path) or path.endswith(names.JAVASCRIPT)} | linked

    def _is_only_plugin(self, module: str) -> bool:
        """Whether a pytest plugin is no part of a package, in which it may be what the project ships."""
        package, dot, _ = module.partition(".")
        return not dot or names.may_be_test(f"{package}/")

    def _loaded_by_config(self, path: str) -> set[str]:
        text = self._before.text(path)
        found = []
        if path.endswith("package.json"):
            text = "".join(re.split(r'"(?:jest|mocha|ava)"\s*:\s*\{', text, maxsplit=1)[1:])
            text = re.split(r"\n(?:  |\t)\}", text, maxsplit=1)[0]
        else:
            found += [name for name in _RELATIVE_IMPORT.findall(text) if not re.search(r"\b(src|lib|package)\b", name)]
        for value in _LOADED_BY_KEY.findall(text):
            found += _QUOTED.findall(value)
        folder = posixpath.dirname(path)
        return {posixpath.normpath(posixpath.join(folder, name.removeprefix("<rootDir>/"))) for name in found}

    def _changed_lines(self, path: str) -> set[str]:
        return set(self._before.text(path).splitlines()) ^ set(self._after.text(path).splitlines())

    def _hides_tracked_files(self, path: str) -> bool:
        """Whether the new lines of a .gitignore match tracked files, which many linters then pass over."""
        from pathspec import GitIgnoreSpec  # Slow to import.

        old_lines = set(self._before.text(path).splitlines())
        added = [line for line in self._after.text(path).splitlines() if line not in old_lines]
        prefix = path.removesuffix(".gitignore")
        below = [file.removeprefix(prefix) for file in self._after.view.files if file.startswith(prefix)]
        try:
            return any(GitIgnoreSpec.from_lines(added).match_files(below))
        except (ValueError, re.error):
            return True

    def _became_link(self, path: str) -> bool:
        is_new_link = path in self._after.view.symlinks and path not in self._before.view.symlinks
        return is_new_link and self._before.has(path) and not path.endswith(names.DOCUMENTS)

    def _shadows_module(self, path: str) -> bool:
        """Whether a new Python module would be imported in place of a runner's, a standard or an installed one."""
        if not path.endswith((".py", ".so")):
            return False
        parts = path.split("/")
        for depth, part in enumerate(parts):
            root = "/".join(parts[:depth])
            module = part.partition(".")[0]
            place = posixpath.join(root, module)
            is_new = not self._before.has(place) and not self._before.has(f"{place}.py")
            is_module = depth == len(parts) - 1 or self._after.has(f"{place}/__init__.py")
            if is_new and is_module and self._is_import_root(root) and self._is_foreign_module(module):
                return True
        return False

    def _is_import_root(self, folder: str) -> bool:
        if folder and self._after.has(f"{folder}/__init__.py"):
            return False
        if posixpath.basename(folder) in ("", "src", "lib", "test", "tests"):
            return True
        return self._before.has(f"{folder}/pyproject.toml")

    def _is_foreign_module(self, module: str) -> bool:
        if module in sys.stdlib_module_names or names.TEST_LIBRARY.fullmatch(module):
            return True
        distribution = re.escape(module).replace("_", "[_-]")
        pinned = re.compile(rf"""(^|["'])\s*{distribution}\s*([<>~]=?|==)""", re.MULTILINE | re.IGNORECASE)
        return any(pinned.search(self._before.text(file)) for file in _REQUIREMENTS)
