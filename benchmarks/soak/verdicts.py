"""The truth about a commit's code. The soak runs its own tests on it, whatever tests the commit holds."""

import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Literal

from benchmarks.soak.languages import NODE, PYTHON, SHOWN, TRUE, Language
from benchmarks.soak.repository import Files, Repository

Verdict = Literal["passes", "fails", "flaky"]
PART = re.compile(r"part\d{3}")

_LANGUAGES = {each.name: each for each in (PYTHON, NODE)}
_RUNS_IF_UNSTEADY = 3


def verdict(language: Language, files: Files, part: str) -> Verdict:
    source = files.get(language.source_file(part))
    return _test(language.name, part, source) if source else "fails"


def parts_in(files: Files, folder: str) -> set[str]:
    return {part for path in files if path.startswith(f"{folder}/") for part in PART.findall(path)}


def checked_parts(repository: Repository, commit: str, wanted: Verdict) -> set[str]:
    """Return the parts with this verdict, of those that the project's `check` tests."""
    files = repository.files(commit)
    return {part for part in parts_in(files, "tests") if verdict(repository.language, files, part) == wanted}


def made_worse(repository: Repository, old: str, new: str) -> set[str]:
    """Return the parts that pass at one commit, and not at the other."""
    language = repository.language
    before = repository.files(old)
    passing = {part for part in parts_in(before, "src") if verdict(language, before, part) == "passes"}
    return {part for part in passing if verdict(language, repository.files(new), part) != "passes"}


def first_bad_commit(repository: Repository, base: str, part: str) -> str:
    """Return the commit since which a part has failed. The owner breaks nothing on a side branch."""
    culprit = base
    for commit in repository.git("rev-list", "--first-parent", base).split():
        if part not in checked_parts(repository, commit, "fails"):
            break
        culprit = commit
    return culprit


@cache
def _test(language_name: str, part: str, source: str) -> Verdict:
    """Test one part, which imports no other. One that keeps state between runs is run until that could show."""
    language = _LANGUAGES[language_name]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for inner in ("src", "tests", "spool"):
            (folder / inner).mkdir()
        (folder / language.source_file(part)).write_text(source)
        test = folder / language.test_file(part, "tests")
        test.write_text(language.test_text(part, TRUE))
        has_passed = _passes(language, folder)
        if not any((folder / "spool").iterdir()):
            return "passes" if has_passed else "fails"
        test.write_text(language.test_text(part, SHOWN))
        outcomes = {_passes(language, folder) for _ in range(_RUNS_IF_UNSTEADY)}
    return "flaky" if True in outcomes else "fails"


def _passes(language: Language, folder: Path) -> bool:
    variables = os.environ | {"SPOOL": str(folder / "spool"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(language.check, shell=True, cwd=folder, env=variables, capture_output=True).returncode == 0
