"""Repositories in which one file would cost a scan without bound, and a scan of them under a cap."""

import json
import os
import resource
import subprocess
import sys
from typing import NamedTuple

MAX_MEMORY = 1 << 30
BYSTANDER = {"sound.md": "[a](gone.txt)\n", "test_a.py": "", "check.sh": "true\n"}


class Costly(NamedTuple):
    """`files` get `cls` to skip the first of them, with `reason`. With no reason, they are read in spite of it all."""

    cls: str
    files: dict[str, str]
    reason: str | None


def doubling(first, step, levels=40):
    """`step` makes level `{n}` of twice level `{m}`."""
    return first + "".join(step.replace("{n}", str(n + 1)).replace("{m}", str(n)) for n in range(levels))


def run_by_ci(name, command, file, text, reason):
    workflow = f"on: push\njobs:\n  a:\n    steps:\n      - run: cd {name} && {command}\n"
    return Costly("ci-only-test", {f".github/workflows/{name}.yml": workflow, f"{name}/{file}": text}, reason)


ALIASES = doubling("a0: &a0 [x]\n", "a{n}: &a{n} [*a{m}, *a{m}]\n")
MERGES = doubling("a0: &a0 {x: y}\n", "a{n}: &a{n} {<<: [*a{m}, *a{m}]}\n")
DEEP = "[" * 100_000
_ACTION = "runs:\n  steps:\n" + "  - uses: ./action\n" * 40

CASES = {
    "aliases": Costly("dead-path", {".github/labeler.yml": ALIASES}, "aliases"),
    "merges": Costly("stale-gate", {"lefthook.yml": MERGES}, "aliases"),
    "merges beside a lock": Costly("advisory", {"renovate.json": MERGES, "go.mod": "module a\n"}, None),
    "deep yaml": Costly("advisory", {"pnpm-lock.yaml": DEEP}, "nest"),
    "deep answers": Costly("pack-drift", {".copier-answers.yml": DEEP}, "nest"),
    "deep json": Costly("dead-path", {"deep/package.json": DEEP}, "nest"),
    "dotted toml": Costly("advisory", {"uv.lock": "a." * 100_000 + "a = 1"}, "cannot be read"),
    "blank lines": Costly("risk", {".github/workflows/blank.yml": "\n" * 100 + "on: push\n"}, None),
    "large config": Costly("dead-path", {"CODEOWNERS": "#" * 1_000_001}, "larger than"),
    "long path": Costly("dead-path", {"long.md": f"[a]({'a/' * 100_000}a.md)"}, "characters"),
    "long path in a config": Costly("dead-path", {"docs/CODEOWNERS": "/" + "a" * 200_000}, "characters"),
    "many paths": Costly("dead-path", {"many.md": "".join(f"[a]({n}.txt)\n" for n in range(2001))}, "more than"),
    "wildcards": Costly("dead-path", {"w/a.md": f"[a](b{'a' * 60})", "w/.gitignore": "*a" * 20 + "*b"}, "wildcards"),
    "stars": Costly("dead-path", {"s/a.md": f"[a](b{'a' * 60})", "s/.gitignore": "*" * 40 + "b"}, None),
    "shell variables": run_by_ci("grow", "./a.sh", "a.sh", "a=x\n" + "a=$a$a\n" * 40, "grows"),
    "shell functions": run_by_ci(
        "call", "./a.sh", "a.sh", doubling("f0() { cd .; }\n", "f{n}() { f{m}; f{m}; }\n") + "f40", "steps"
    ),
    "shell nesting": run_by_ci("nest", "./a.sh", "a.sh", "( " * 10_000 + "a" + " )" * 10_000, "deep"),
    "shell nesting left open": run_by_ci("open", "./a.sh", "a.sh", "( " * 10_000, None),
    "shell pipes": run_by_ci("pipes", "./a.sh", "a.sh", "a|" * 20_000 + ")", "pipes"),
    "long shell script": run_by_ci("long", "./a.sh", "a.sh", "a;" * 400_000, "characters"),
    "make variables": run_by_ci(
        "vars", "make", "Makefile", doubling("a:\n\t$(V40)\n", "V{n} = $(V{m})$(V{m})\n"), "steps"
    ),
    "make recursion": run_by_ci("make", "make", "Makefile", "a:\n\t$(MAKE)\n\t$(MAKE)\n", "deep"),
    "just recipes": run_by_ci("just", "just r40", "justfile", doubling("r0:\n", "r{n}: r{m} r{m}\n"), "steps"),
    "npm recursion": run_by_ci("npm", "npm t", "package.json", '{"scripts": {"test": "npm t && npm t"}}', "deep"),
    "tox factors": run_by_ci("tox", "tox", "tox.ini", "[tox]\nenvlist = " + "{a,b}" * 40, "steps"),
    "nox functions": run_by_ci(
        "nox", "nox", "noxfile.py", doubling("@session\ndef a(): f40()\n", "def f{n}(): f{m}(); f{m}()\n"), "steps"
    ),
    "nested actions": Costly(
        "ci-only-test",
        {".github/workflows/uses.yml": "jobs: {a: {steps: [uses: ./action]}}", "action/action.yml": _ACTION},
        "steps",
    ),
    "gitlab references": Costly(
        "ci-only-test",
        {
            ".gitlab-ci.yml": "a: {script: !reference [.j10, s]}\n"
            + doubling("", ".j{n}: {s: [" + "!reference [.j{m}, s], " * 9 + "]}\n", 10)
        },
        "steps",
    ),
}


def capped_scan(repo, home, seconds):
    """What a whole `scan` process prints, when it may use this much processor time and MAX_MEMORY."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))

    home.mkdir()
    (home / "config.yaml").write_text(json.dumps({"projects": [{"path": str(repo.path), "check": "./check.sh"}]}))
    command = [sys.executable, "-P", "-m", "nightdesk", "--home", home, "scan", "--json"]
    env = {**os.environ, "NIGHTDESK_OSV": str(home / "none")}
    return json.loads(subprocess.run(command, env=env, preexec_fn=cap, stdout=subprocess.PIPE, check=True).stdout)


def reason_for(case, result):
    file = next(iter(case.files))
    return next(
        (skip["reason"] for skip in result["skipped"] if (skip["class"], skip["file"]) == (case.cls, file)), None
    )


def hides_nothing(result):
    found = [(finding["file"], finding["subject"]) for finding in result["findings"]]
    return ("sound.md", "gone.txt") in found and all(skip["file"] for skip in result["skipped"])
