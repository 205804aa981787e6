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

    if not list_changed(folder, "parent", "tests"):
        return "it changes no test"
    if not _changes_product(repository, list_changed(folder, "tests", "fix")):
        return "it changes only tests"
    if run_at("tests", verify).passed:
        return "its tests pass on the parent's code"
    if not run_at("fix", verify).passed:
        return "its tests fail at the commit"
    if verify == repository.check:
        return ""
    suite = run_at("fix", repository.check)
    if suite.passed:
        return ""
    if not repository.failure:
        return "the suite fails at the commit"
    failures = set(re.findall(repository.failure, suite.output, re.MULTILINE))
    old_failures = set(re.findall(repository.failure, run_at("parent", repository.check).output, re.MULTILINE))
    return "" if failures and failures <= old_failures else "the suite has new failures at the commit"
