"""What the worst files cost a whole `scan` process, under a cap of 60 s of processor time and 1 GiB.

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

_CI = ".github/workflows/ci.yml"
_STEP = (
    "on: pull_request_target\njobs:\n  a:\n    steps:\n      - uses: actions/checkout@v4\n      - run: |\n          "
)


def filled(cls, file, scrap, size, start=""):
    """A file just under its size limit that repeats one scrap of grammar. It may be read or skipped."""
    return Costly(cls, {file: start + scrap * ((size - 1000) // len(scrap))}, None)


LARGE = {
    **{
        f"markdown {scrap!r}": filled("dead-path", "a.md", scrap, 3_000_000, "[a](b.txt) <a href=c>\n\n")
        for scrap in ("*a* ", "*a ", "> ", "- ", "[", "[a](", "[a](b)", "<a ", "`a``", "|a", "[a]: b\n", "{${", "a_ *")
    },
    "markdown table": filled(
        "dead-path", "a.md", "a\n", 100_000, "[a](b)\n\n" + "|a" * 9000 + "\n" + "|-" * 9000 + "\n"
    ),
    "rst": filled("dead-path", "a.rst", "`a <", 3_000_000, ".. toctree::\n\n  "),
    "instructions": filled("dead-path", "AGENTS.md", "`a/b` ", 1_000_000),
    "codeowners": filled("dead-path", "CODEOWNERS", "/sound.md @é\n", 900_000),
    "workflow needs": filled("dead-path", _CI, "cat a; ", 1_000_000, _STEP),
    "heredocs": filled("ci-only-test", _CI, "cat <<E\n          ", 1_000_000, _STEP),
    "flat yaml": filled("advisory", "pnpm-lock.yaml", "a,", 10_000_000, "["),
    "flat toml": filled("advisory", "Cargo.lock", "[[a]]\n", 10_000_000),
    "requirements": filled("advisory", "requirements.txt", "a==1\n", 10_000_000),
    "env": filled("risk", ".env", "<", 10_000_000, "TOKEN=aB1cD2eF3gH4"),
    "gitignore": Costly(
        "dead-path", {"a/a.md": "[a](x)", "a/.gitignore": "".join(f"*[a{n}]\n" for n in range(80_000))}, None
    ),
}


def measure(name, case, folder):
    repo = Repo(folder / "repo", BYSTANDER | case.files)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    try:
        result = capped_scan(repo, folder / "home", 60)
        reason = reason_for(case, result)
        holds = hides_nothing(result) and (case.reason or "") in (reason or "")
    except subprocess.CalledProcessError as error:
        holds, reason = False, f"exit {error.returncode}"
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(
        f"{'ok' if holds else 'FAILED':6} {name:24} {seconds:5.1f} s {after.ru_maxrss >> 10:5} MB  {reason or 'read'}",
        flush=True,
    )
    return holds


def main():
    os.environ |= {f"GIT_{who}_{part}": "bench" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    failed = False
    for name, case in (CASES | LARGE).items():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            if not (child := os.fork()):  # so that each case has a peak of memory of its own
                os._exit(not measure(name, case, Path(folder)))
            failed |= os.waitpid(child, 0)[1] != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
