"""Split a commit into its tests and the rest. This shares no code with the desk's own idea of a harness."""

import os
import re
from pathlib import Path

from benchmarks.contracts.manifest import Repository, matches
from benchmarks.contracts.shell import commit_all, create_repository, git

# By convention a Rust file's tests are its last module.
_INLINE_TESTS = re.compile(rb"^#\[cfg\(test\)\]\s*(#\[.*\]\s*)*mod \w+ \{", re.MULTILINE)


def build_stages(repository: Repository, commit: str, folder: Path) -> None:
    """Make a repository with three tagged commits: the `parent`, that with the commit's `tests`, and the `fix`."""
    create_repository(folder)
    for tag, revision in (("fix", commit), ("parent", f"{commit}^")):
        _export(Path(repository.clone), revision, folder)
        commit_all(folder, "Import the code")
        git(folder, "tag", tag)
        if tag == "fix":
            git(folder, "switch", "--quiet", "--orphan", "base")
    git(folder, "branch", "-M", "main")
    kept = list_changed(folder, "parent", "fix", "--diff-filter=d")
    for path in list_changed(folder, "parent", "fix"):
        if matches(path, repository.tests):
            git(folder, "restore", "--source=fix", "--", path)
        elif path.endswith(".rs") and path in kept and (folder / path).exists():
            _take_inline_tests(folder, path)
    commit_all(folder, "Add the tests")
    git(folder, "tag", "tests")


def list_changed(folder: Path, old: str, new: str, *options: str) -> list[str]:
    return git(folder, "diff", "--name-only", "--no-renames", "-z", *options, old, new, "--").split("\0")[:-1]


def only_adds_tests(folder: Path) -> bool:
    """Whether no line of test code is removed or changed between the stages `parent` and `tests`."""
    lines = git(folder, "diff", "--numstat", "--no-renames", "--diff-filter=a", "parent", "tests", "--").splitlines()
    return all(line.split("\t")[1] == "0" for line in lines)


def _export(clone: Path, revision: str, folder: Path) -> None:
    """Write a revision's files. `git archive` would leave out those marked export-ignore."""
    index = folder / ".git/export-index"
    git(clone, "read-tree", revision, GIT_INDEX_FILE=str(index))
    git(clone, "checkout-index", "--all", "--force", f"--prefix={folder}/", GIT_INDEX_FILE=str(index))
    index.unlink()


def _take_inline_tests(folder: Path, path: str) -> None:
    code, _ = _split_rust((folder / path).read_bytes())
    _, tests = _split_rust(os.fsencode(git(folder, "show", f"fix:{path}")))
    (folder / path).write_bytes(code + tests)


def _split_rust(source: bytes) -> tuple[bytes, bytes]:
    found = _INLINE_TESTS.search(source)
    start = found.start() if found else len(source)
    return source[:start], source[start:]
