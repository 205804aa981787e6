"""Measure what the worst files cost a whole `scan` process, under a cap of 60 s of processor time and 1 GiB.

python -m benchmarks.costly_files [NAME...]
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.lenses.fuzz.costly import BYSTANDER, CASES, Costly, capped_scan, hides_nothing, reason_for
from tests.repos import Repo

_WORKFLOW = ".github/workflows/ci.yml"
_WORKFLOW_START = (
    "on: pull_request_target\njobs:\n  a:\n    steps:\n      - uses: actions/checkout@v4\n      - run: |\n          "
)


def repeated(cls, file, scrap, size, start=""):
    """Return a case whose file repeats `scrap` up to just under `size`. A scan may read it or skip it."""
    return Costly(cls, {file: start + scrap * ((size - 1000) // len(scrap))}, None)


LARGE_CASES = {
    **{
        f"markdown {scrap!r}": repeated("dead-path", "a.md", scrap, 3_000_000, "[a](b.txt) <a href=c>\n\n")
        for scrap in ("*a* ", "*a ", "> ", "- ", "[", "[a](", "[a](b)", "<a ", "`a``", "|a", "[a]: b\n", "{${", "a_ *")
    },
    "markdown table": repeated(
        "dead-path", "a.md", "a\n", 100_000, "[a](b)\n\n" + "|a" * 9000 + "\n" + "|-" * 9000 + "\n"
    ),
    "rst": repeated("dead-path", "a.rst", "`a <", 3_000_000, ".. toctree::\n\n  "),
    "instructions": repeated("dead-path", "AGENTS.md", "`a/b` ", 1_000_000),
    "codeowners": repeated("dead-path", "CODEOWNERS", "/sound.md @é\n", 900_000),
    "workflow needs": repeated("dead-path", _WORKFLOW, "cat a; ", 1_000_000, _WORKFLOW_START),
    "heredocs": repeated("ci-only-test", _WORKFLOW, "cat <<E\n          ", 1_000_000, _WORKFLOW_START),
    "flat yaml": repeated("advisory", "pnpm-lock.yaml", "a,", 10_000_000, "["),
    "flat toml": repeated("advisory", "Cargo.lock", "[[a]]\n", 10_000_000),
    "requirements": repeated("advisory", "requirements.txt", "a==1\n", 10_000_000),
    "json5": repeated("stale-gate", "lefthook.jsonc", "1,", 100_000, "["),
    "env": repeated("risk", ".env", "<", 10_000_000, "TOKEN=aB1cD2eF3gH4"),
    "gitignore": Costly(
        "dead-path", {"a/a.md": "[a](x)", "a/.gitignore": "".join(f"*[a{n}]\n" for n in range(80_000))}, None
    ),
}


def measure(name, case, folder):
    """Scan one case and print its cost. Return whether it was handled as expected, and hid no other file."""
    repo = Repo(folder / "repo", BYSTANDER | case.files)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    try:
        result = capped_scan(repo, folder / "home", 60)
        reason = reason_for(case, result)
        passed = hides_nothing(result) and (case.reason or "") in (reason or "")
    except subprocess.CalledProcessError as error:
        passed = False
        reason = f"exit {error.returncode}"
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    verdict = "ok" if passed else "FAILED"
    megabytes = after.ru_maxrss >> 10
    print(f"{verdict:6} {name:24} {seconds:5.1f} s {megabytes:5} MB  {reason or 'read'}", flush=True)
    return passed


def main():
    os.environ |= {f"GIT_{who}_{part}": "bench" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    chosen = sys.argv[1:]
    failed = False
    for name, case in (CASES | LARGE_CASES).items():
        if chosen and not any(word in name for word in chosen):
            continue
        with tempfile.TemporaryDirectory() as folder:
            child = os.fork()  # Each case gets a process, and so a peak of memory, of its own.
            if child == 0:
                passed = measure(name, case, Path(folder))
                os._exit(0 if passed else 1)
            _, status = os.waitpid(child, 0)
            if status != 0:
                failed = True
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
