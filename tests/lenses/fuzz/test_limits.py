"""No file of a repository can stop a scan, hide another file, or lead out of the checkout."""

import gc
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from lenses import isolate
from lenses.contract import why_not_fixed
from lenses.readers import limits
from lenses.scan import scan
from tests.lenses.fuzz.costly import BYSTANDER, CASES, capped_scan, hides_nothing, reason_for
from tests.lenses.helpers import look, target

pytestmark = pytest.mark.slow

# A step that takes the square of its length to read.
SLOW = {".github/workflows/a.yml": "jobs: {a: {steps: [uses: actions/checkout@v4, run: " + "cat a; " * 20_000 + "]}}"}


@pytest.fixture
def impatient(monkeypatch):
    gc.collect()  # Python drops the exception of the time limit if it is raised in the finalizer of old garbage.
    callbacks = gc.callbacks[:]  # Hypothesis leaves one there, in which it would be dropped too.
    gc.callbacks.clear()
    monkeypatch.setattr(limits, "SECONDS", 0.15)
    monkeypatch.setattr(limits, "SECONDS_PER_MB", 0)
    yield
    gc.callbacks.extend(callbacks)


def test_each_costly_file_is_a_named_skip_under_a_cap_on_time_and_memory(repo, tmp_path):
    repo.commit(BYSTANDER | {name: text for case in CASES.values() for name, text in case.files.items()})
    for name, to in (("here", "there/a"), ("there", "here/a"), ("self", "self")):
        (repo.path / name).symlink_to(to)
    repo.commit({"loops.md": "[a](here/a.md) [b](self/b.md)"})
    result = capped_scan(repo, tmp_path / "home", seconds=30)
    assert hides_nothing(result)
    reasons = {name: reason_for(case, result) for name, case in CASES.items()}
    for name, case in CASES.items():
        assert case.reason in reasons[name] if case.reason else reasons[name] is None, name


def test_a_file_that_takes_too_long_is_skipped_and_the_next_is_read(repo, impatient):
    seen = look(repo, BYSTANDER | SLOW)
    assert [finding.subject for finding in seen.findings] == ["gone.txt"]
    assert {(skip.file, skip.reason) for skip in seen.skips} == {(*SLOW, limits.TOO_SLOW)}


def test_a_thread_leaves_the_contract_of_such_a_repository_to_a_process(repo, impatient, tmp_path, monkeypatch):
    repo.commit(BYSTANDER | SLOW)
    before = target(repo.path)
    [finding] = scan(before, ["dead-path"], tmp_path).findings
    repo.commit({"sound.md": "Nothing but [a](a.txt)\n", **dict.fromkeys(SLOW)})
    calls, call = [], isolate.call
    monkeypatch.setattr(isolate, "call", lambda *args: calls.append(args) or call(*args))
    with ThreadPoolExecutor() as thread:
        reason = thread.submit(why_not_fixed, before, target(repo.path), [finding.identity], tmp_path).result()
    assert (len(calls), reason) == (1, "the change adds a fault: a.txt in sound.md (dead-path).")


def test_an_unreadable_ignore_file_or_bot_config_skips_only_what_depends_on_it(repo):
    huge = "#" * 10_000_001
    (repo.path / "a").mkdir()
    (repo.path / "a/link").symlink_to("nowhere")
    repo.commit(BYSTANDER | {"a/.gitignore": huge, "renovate.json": huge, "go.mod": "module a\n"})
    seen = scan(target(repo.path), ["dead-path", "advisory"])
    assert ([finding.file for finding in seen.findings], [skip.file for skip in seen.skips]) == (
        ["sound.md"],
        ["a/link"],
    )


@pytest.mark.parametrize("folder", ["..", ".git"])
def test_a_tree_with_a_path_out_of_the_checkout_is_refused(repo, folder):
    def tree(entry):
        return subprocess.check_output(["git", "-C", repo.path, "mktree"], input=entry, text=True).strip()

    repo.commit({".githooks/pre-commit": "true\n"})
    root = tree(f"040000 tree {repo.git('rev-parse', 'HEAD^{tree}')}\t{folder}\n")
    seen = scan(target(repo.path, repo.git("commit-tree", "-m", "By hand", root)), ["stale-gate"])
    assert (seen.findings, ["git refuses" in skip.reason for skip in seen.skips]) == ([], [True])


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_the_time_limit_holds_when_it_first_strikes_inside_a_finalizer(monkeypatch):
    class Lingers:
        def __del__(self):
            while True:
                pass

    monkeypatch.setattr(limits, "SECONDS", 0.05)
    with pytest.raises(limits.PastLimit), limits.bounded():
        Lingers()
        while True:
            pass
