"""Guesses for npm, pnpm and Yarn projects, from the scripts of package.json."""

import re

from fleet.ecosystems.folder import Folder, table
from fleet.ecosystems.managers import Manager
from fleet.ecosystems.model import Guess, chain, is_installed
from fleet.ecosystems.scripts import make_commands, runs_unattended, with_callees

_TEST_SCRIPTS = ("test:unit", "test:run", "test:ci", "test:node", "test-unit", "unit", "tests", "test:coverage")
_TYPE_SCRIPTS = ("typecheck", "type-check", "test:types", "check:types", "check-types", "types:check", "tsc")
_CALL = r"\b(?:npm|pnpm|yarn|run-[sp]|npm-run-all)\b([^&|;]*)"
_RUNNER = re.compile(
    r"\b(vitest|jest|_?mocha|ava|tape?|uvu|jasmine|bnt|borp|(node|tsx)\b.* --test|react-scripts test)(?![\w/.-])"
)
_ONLY_LINT = re.compile(r"((eslint|xo|standard|prettier|biome|jshint|(npm run|pnpm|yarn) lint)\b[^&|;]*(&& *)?)+")
# The last major version of a manager that writes each older format of its lock.
_BY_LOCK_FORMAT = {"pnpm": {"5": "@7", "6": "@8"}, "yarn-berry": {"4": "@2", "5": "@3", "6": "@3"}}
_LOCK_FORMAT = re.compile(r"^(?:lockfileVersion: '?|__metadata:\s+version: )(\d+)", re.MULTILINE)
_COREPACK = "corepack "
# Scripts often call pnpm, which unlike Yarn does not put itself on their PATH.
_PNPM_FOR_SCRIPTS = "mkdir -p node_modules/.bin && corepack enable --install-directory node_modules/.bin pnpm"
_WATCH_OR_UPDATE = re.compile(r" (--watch(All)?|-w|-u|--update-?[sS]napshots?)(?= |$)")
# Mocha is no runner that the desk knows, so it writes a report, in a folder that is not part of the work.
_MOCHA_REPORT = "node_modules/.cache/mocha.xml"
_MOCHA_OPTIONS = f"--reporter xunit --reporter-options output={_MOCHA_REPORT}"


def javascript_guesses(folder: Folder, manager: Manager) -> list[Guess]:
    package = _Package(folder, manager)
    build = package.first_script("build", "compile")
    additions = tuple(filter(None, [package.type_check(), build]))
    tests = [*make_commands(folder, "test", "tests"), *package.test_commands()]
    checks = [(test, additions) for test in tests]
    if build:  # The tests may import what it makes. After it, the type check is the only addition left.
        checks += [(chain(build, test), additions[:-1]) for test in tests]
    if additions and not tests:
        checks = [(additions[0], additions[1:]), (additions[-1], ())]
    return [
        Guess(
            setup,
            check,
            added,
            _MOCHA_REPORT if _MOCHA_REPORT in check else None,
            runs_tests=bool(tests),
            family=manager.name,
        )
        for setup in package.installs()
        for check, added in checks
    ]


class _Package:
    """A package.json, and the commands that its manager takes."""

    def __init__(self, folder: Folder, manager: Manager) -> None:
        self._folder = folder
        self._manager = manager
        self._json = folder.json("package.json")
        self._scripts = {name: str(text) for name, text in table(self._json, "scripts").items()}
        self._dependencies = table(self._json, "dependencies") | table(self._json, "devDependencies")
        self._has_workspaces = "workspaces" in self._json or "packages:" in folder.text("pnpm-workspace.yaml")
        self._launcher = self._find_launcher()
        self._program = self._launcher + manager.program

    def installs(self) -> list[str | None]:
        """Return the frozen install, and then those that get past a stale lock, or a script that fails."""
        manager = self._manager
        if not (self._dependencies or manager.lock or self._has_workspaces):
            return [None]
        frozen = self._launcher + manager.install
        keep_lock = f"git checkout -q {manager.lock}" if manager.lock else None
        if manager.name == "npm":
            loose = "npm install --no-save" if manager.lock else frozen
            others = [f"{frozen} --ignore-scripts", f"{loose} --legacy-peer-deps"]
        elif manager.name == "pnpm":
            others = [f"{frozen} --ignore-scripts", chain(f"{self._program} install --no-frozen-lockfile", keep_lock)]
        elif manager.name == "yarn-classic":
            others = [f"{frozen} --ignore-scripts", f"{self._program} install --pure-lockfile --ignore-engines"]
        else:
            others = [f"{frozen} --mode=skip-build", chain(f"{self._program} install --no-immutable", keep_lock)]
        needs_link = manager.name == "pnpm" and self._launcher == _COREPACK
        return [chain(install, _PNPM_FOR_SCRIPTS if needs_link else None) for install in (frozen, *others)]

    def test_commands(self) -> list[str]:
        """Return the `test` script, and then the ways to run the tests without its other parts."""
        script = self._scripts.get("test", "")
        commands = []
        is_placeholder = re.fullmatch(r"(echo [^&|;]*|exit \d|true)([&; ]+exit \d)?", script)
        is_lint = _ONLY_LINT.fullmatch(script) and "posttest" not in self._scripts
        if script and not (is_placeholder or is_lint):
            commands += self._with_results("test")
            for part in re.split(r"&&|;", self._text_of("test").replace("\n", ";")):
                commands += self._runner_alone(part.strip())
        for name in _TEST_SCRIPTS:
            if name in self._scripts:
                commands += self._with_results(name)
                break
        if self._has_workspaces:
            commands.append(self._in_workspaces("test"))
        if not commands:
            runners = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha"}
            commands += [self._exec(command) for name, command in runners.items() if name in self._dependencies]
        if not commands and self._folder.has("*.test.*js", "test/*.*js", "test.*js"):
            commands.append("node --test")
        if is_lint:
            commands += self._with_results("test")
        return list(dict.fromkeys(commands))

    def first_script(self, *names: str) -> str | None:
        """Return the command for the first of these scripts that exists and can run unattended."""
        for name in names:
            if name in self._scripts and runs_unattended(self._text_of(name)):
                return self._run(name)
        if self._has_workspaces and "build" in names:
            return self._in_workspaces("build")
        return None

    def type_check(self) -> str | None:
        script = self.first_script(*_TYPE_SCRIPTS)
        if script or not ("typescript" in self._dependencies and self._folder.has("tsconfig.json")):
            return script
        is_run_anyway = re.search(r"\btsc\b", self._text_of("test")) or self._scripts.get("build") == "tsc"
        return None if is_run_anyway else self._exec("tsc --noEmit")

    def _with_results(self, name: str) -> list[str]:
        """Return the commands that run a test script, if it can run unattended. The first gives each test's result."""
        if not runs_unattended(self._text_of(name)):
            return []
        command = self._run(name)
        last_part = re.split(r"[&|;]", self._scripts[name])[-1]
        if re.search(r"\bmocha\b(?!.*(--reporter|-R))", last_part):
            separator = " --" if self._manager.name == "npm" else ""
            return [f"{command}{separator} {_MOCHA_OPTIONS}", command]
        return [command]

    def _runner_alone(self, part: str) -> list[str]:
        """Return the command for one part of the `test` script, if it starts a test runner, made to run once."""
        is_whole_script = part == self._text_of("test").strip() and runs_unattended(part)
        once = re.sub(r"\bvitest( watch| dev| run)?(?![\w/.-])", "vitest run", _WATCH_OR_UPDATE.sub("", part), count=1)
        if is_whole_script or not _RUNNER.search(part) or re.match(_CALL, part) or not runs_unattended(once):
            return []
        if re.search(r"\bmocha\b(?!.*(--reporter|-R))", once):
            once = f"{once} {_MOCHA_OPTIONS}"
        variables, command = re.findall(r"^((?:\w+=\S* +)*)(.*)", once)[0]
        return [variables + (command if command.startswith(("node ", "npx ")) else self._exec(command))]

    def _text_of(self, name: str) -> str:
        """Return all that a script runs, with its `pre` and `post` scripts."""
        names = [each for each in (f"pre{name}", name, f"post{name}") if each in self._scripts]
        return "\n".join(with_callees(self._scripts, each, _CALL) for each in names)

    def _run(self, name: str) -> str:
        return f"{self._program} test" if name == "test" else f"{self._program} run {name}"

    def _exec(self, command: str) -> str:
        return self._launcher + self._manager.run + command

    def _in_workspaces(self, name: str) -> str:
        arguments = {
            "npm": f"run {name} --workspaces --if-present",
            "pnpm": f"--recursive --if-present run {name}",
            "yarn-classic": f"workspaces run {name}",
            "yarn-berry": f"workspaces foreach --all --topological run {name}",
        }
        return f"{self._program} {arguments[self._manager.name]}"

    def _find_launcher(self) -> str:
        """Return what goes before a manager that is not installed, to fetch the project's version of it.

        corepack verifies a pinned version by its signature or hash, and npx does not. So npx never stands in for it.
        """
        manager = self._manager
        if manager.name == "npm" or is_installed(manager.program):
            return ""
        pinned = re.match(rf"{manager.program}(@[\d.]+)", str(self._json.get("packageManager")))
        if pinned and is_installed("corepack"):
            return _COREPACK
        lock_format = _LOCK_FORMAT.search(self._folder.text(manager.lock or ""))
        version = _BY_LOCK_FORMAT.get(manager.name, {}).get(lock_format[1], "") if lock_format else ""
        if pinned:
            version = pinned[1]
        package = "@yarnpkg/cli-dist" if manager.name == "yarn-berry" else manager.program
        return f"npx --yes --package {package}{version} "
