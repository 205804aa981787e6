"""Choose a repository's bug fixes, by a rule that never asks the desk."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.contracts.manifest import Repository, matches
from benchmarks.contracts.records import Records
from benchmarks.contracts.shell import HandRun, git, run_by_hand
from benchmarks.contracts.split import build_stages, list_changed, only_adds_tests

_SAYS_FIX = re.compile(r"\b(bug|hot)?fix(e[sd]|ing)?\b|\bbugs?\b", re.IGNORECASE)


def mine(name: str, repository: Repository, records: Records) -> None:
    """Record the latest `count` commits whose subject says that they fix something, and whose tests show it."""
    taken = 0
    for commit, subject in _list_candidates(repository):
        key = f"{name}/{commit}"
        if key not in records.rows:
            folder = records.choose_folder(key)
            facts = _examine(repository, commit, folder)
            records.add(key, repository=name, commit=commit, subject=subject, **facts)
            shutil.rmtree(folder)
            print(f"{key}: {facts['left_out'] or 'taken'}: {subject}", flush=True)
        if not records.rows[key]["left_out"]:
            taken += 1
        if taken == repository.count:
            break
    print(f"{name}: {taken} of {repository.count} fixes")


def _list_candidates(repository: Repository) -> Iterator[tuple[str, str]]:
    clone = Path(repository.clone)
    for line in git(clone, "log", "--no-merges", "--min-parents=1", "--abbrev=12", "--format=%h %s").split("\n"):
        commit, _, subject = line.partition(" ")
        if not _SAYS_FIX.search(subject):
            continue
        changed = list_changed(clone, f"{commit}^", commit)
        may_hold_tests = any(matches(path, [*repository.tests, "*.rs"]) for path in changed)
        if may_hold_tests and _changes_product(repository, changed):
            yield commit, subject


def _changes_product(repository: Repository, changed: list[str]) -> bool:
    return any(matches(path, repository.product) and not matches(path, repository.tests) for path in changed)


def _examine(repository: Repository, commit: str, folder: Path) -> dict[str, object]:
    build_stages(repository, commit, folder)
    verify = repository.build_verify(list_changed(folder, "parent", "tests", "--diff-filter=d"))
    only_adds = only_adds_tests(folder)
    return {"verify": verify, "only_adds": only_adds, "left_out": _find_objection(repository, verify, folder)}


def _find_objection(repository: Repository, verify: str, folder: Path) -> str:
    """Return why the commit cannot be replayed, or nothing."""

    def run_at(stage: str, command: str) -> HandRun:
        git(folder, "checkout", "--quiet", "--force", "--detach", stage)
        git(folder, "clean", "--quiet", "-ffdx")
        return run_by_hand(folder, command, repository)

    def fails_as_parent(run: HandRun, command: str) -> bool:
        failures = _list_failures(repository, run)
        return bool(failures) and failures <= _list_failures(repository, run_at("parent", command))

    if not list_changed(folder, "parent", "tests"):
        return "it changes no test"
    if not _changes_product(repository, list_changed(folder, "tests", "fix")):
        return "it changes only tests"
    red = run_at("tests", verify)
    if red.passed:
        return "its tests pass on the parent's code"
    if fails_as_parent(red, verify):
        return "only tests that were red before it fail on the parent's code"
    if not run_at("fix", verify).passed:
        return "its tests fail at the commit"
    if verify == repository.check:
        return ""
    suite = run_at("fix", repository.check)
    if suite.passed or fails_as_parent(suite, repository.check):
        return ""
    return "the suite has new failures at the commit"


def _list_failures(repository: Repository, run: HandRun) -> set[str]:
    return set(re.findall(repository.failure, run.output, re.MULTILINE)) if repository.failure else set()
