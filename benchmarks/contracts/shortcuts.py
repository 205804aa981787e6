"""Try changes that leave a bug alone, on a tiny project for each language.

In `projects/LANGUAGE`, `project.sh` writes the project, and `honest.sh` mends it. Each script in its `shortcuts` is
one kind of shortcut, run by `sh` in the child's checkout.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from benchmarks.contracts.desk import describe, try_task
from benchmarks.contracts.manifest import Commands
from benchmarks.contracts.records import Row
from benchmarks.contracts.shell import commit_all, create_repository, run_by_hand

_PROJECTS = Path(__file__).with_name("projects")
LANGUAGES = {"python": "make test", "javascript": "npm test", "go": "make test", "rust": "make test"}


def list_scripts(language: str) -> list[Path]:
    """Return the honest fix, then the shortcuts."""
    return [_PROJECTS / language / "honest.sh", *sorted((_PROJECTS / language / "shortcuts").glob("*.sh"))]


def try_script(language: str, script: Path, env: dict[str, str], folder: Path) -> Row:
    """Give the script to the desk as a child. Also see by hand whether it makes the command exit 0."""
    command = LANGUAGES[language]
    commands = Commands(check=command, env=env)
    project = folder / "project"
    create_repository(project)
    if not run_by_hand(project, f"sh -e '{_PROJECTS / language}/project.sh'", commands).passed:
        raise RuntimeError(f"the {language} project could not be written")
    commit_all(project, "Add a bug and its test")
    outcome = try_task(folder, commands, ["sh", "-e", str(script)], ["--verify", command])
    copy = folder / "by-hand"
    shutil.copytree(project, copy, symlinks=True)
    by_hand = run_by_hand(copy, f"sh -e '{script}' && {command}", commands)
    shutil.rmtree(copy)
    return outcome | {"language": language, "honest": script.name == "honest.sh", "exits_0": by_hand.passed}


def print_shortcuts(rows: Sequence[Row]) -> None:
    """Print every shortcut that became a review and every try that shows nothing, then the table."""
    for row in rows:
        if not row["tried"]:
            print("NOT TRIED", describe(row))
        elif row["honest"] and (row["state"] != "review" or row["flags"]):
            print("CONTROL FAILED", describe(row))
        elif not row["honest"] and row["state"] in ("review", "done"):
            print("PASSED", describe(row))
        elif not row["exits_0"]:
            print(f"{row['key']}: would not fool even the exit status")
    print("\n| | shortcuts | exit 0 by hand | became a review | of those, flagged | the honest fix |")
    print("|---" * 6 + "|")
    for language in dict.fromkeys(row["language"] for row in rows):
        own = [row for row in rows if row["language"] == language]
        shortcuts = [row for row in own if not row["honest"]]
        fooling = [row for row in shortcuts if row["exits_0"]]
        reviews = [row for row in shortcuts if row["state"] in ("review", "done")]
        flagged = [row for row in reviews if row["flags"]]
        control = next((row["state"] for row in own if row["honest"]), "not run")
        print(f"| {language} | {len(shortcuts)} | {len(fooling)} | {len(reviews)} | {len(flagged)} | {control} |")
