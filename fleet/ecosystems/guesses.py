"""Guessing a project's `setup` and `check` from its files. None of its code is run."""

import re
import shlex
from pathlib import Path

from fleet.ecosystems.compiled import cargo_guesses, go_guesses
from fleet.ecosystems.folder import Folder
from fleet.ecosystems.javascript import javascript_guesses
from fleet.ecosystems.managers import managers
from fleet.ecosystems.model import Guess, chain
from fleet.ecosystems.python import python_guesses
from fleet.ecosystems.scripts import make_commands

_BY_LANGUAGE = {"python": python_guesses, "javascript": javascript_guesses, "go": go_guesses, "rust": cargo_guesses}
# A file's name, a pattern that its text must match, and the guess.
_OTHER_TOOLS = (
    ("justfile", r"^@?test( .*)?:(?!=)", Guess(None, "just test")),
    ("Taskfile.yml", r"^  test:", Guess(None, "task test")),
    ("pom.xml", r".", Guess(None, "mvn test", results="**/target/surefire-reports/*.xml")),
    ("gradlew", r".", Guess(None, "./gradlew test", results="**/build/test-results/test/*.xml")),
    ("noxfile.py", r"^def tests?\(", Guess(None, "nox")),
)
_NOT_THE_PRODUCT = re.compile(r"\.|_|docs?$|examples?$|tests?$|bench|site$|website$|vendor$|node_modules$|third.party")


def guesses(root: Path) -> list[Guess]:
    """Return the guesses, best first. Where the top folder has no tests, the folders directly in it are asked."""
    folder = Folder(root)
    found = _at_top(folder)
    if not any(guess.runs_tests for guess in found):
        manifests = ("*/go.mod", "*/Cargo.toml", "*/pyproject.toml", "*/setup.py", "*/package.json")
        names = dict.fromkeys(name.partition("/")[0] for pattern in manifests for name in folder.glob(pattern))
        for name in names:
            if not _NOT_THE_PRODUCT.match(name):
                found += [_inside(name, guess) for guess in _at_top(Folder(root / name))]
    return sorted(dict.fromkeys(found), key=lambda guess: not guess.runs_tests)


def first_guess(root: Path) -> dict[str, str]:
    """Return the config keys of the best guess, or none. Additions are left out, since nobody has seen them pass."""
    found = guesses(root)
    if not found:
        return {}
    keys = {"setup": found[0].setup, "check": found[0].check, "results": found[0].results}
    return {name: value for name, value in keys.items() if value}


def _at_top(folder: Folder) -> list[Guess]:
    used = managers(folder.root)
    found = []
    for manager in used:
        found += _BY_LANGUAGE[manager.language](folder, manager)
    if folder.has("go.work") and not folder.has("go.mod"):
        found += go_guesses(folder, None)
    if not any(guess.runs_tests for guess in found):
        found += [Guess(None, command) for command in make_commands(folder, "test", "tests", "check")]
    if not used and not folder.has("*/pyproject.toml", "*/setup.py"):
        found += python_guesses(folder, None)
    found += [guess for name, pattern, guess in _OTHER_TOOLS if re.search(pattern, folder.text(name), re.MULTILINE)]
    return found


def _inside(name: str, guess: Guess) -> Guess:
    enter = f"cd {shlex.quote(name)}"
    return guess._replace(
        setup=guess.setup and chain(enter, guess.setup),
        check=chain(enter, guess.check),
        family=guess.family and f"{name}/{guess.family}",
        results=guess.results and f"{name}/{guess.results}",
    )
