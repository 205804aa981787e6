"""Whom a night blames for 30 breaks planted in real histories: python benchmarks/culprits.py CLONES

CLONES is a folder with a clone of each repository below. Its latest commits are replayed, and from one of them on a
line of the product is wrong. Beside ten of the breaks, another commit adds a test that fails at random.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

COMMITS = 12
MISTAKES = [(" == ", " != "), (" != ", " == "), (" + 1", " + 2"), ("if not ", "if "), (" += ", " -= "), (" < ", " > ")]
FLAKY_UNITTEST = """
import random as _random, unittest as _unittest
class Luck(_unittest.TestCase):
    def test_luck_{number}(self):
        self.assertGreater(_random.SystemRandom().random(), {rate})
"""
IDENTITY = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost"]


class Subject(NamedTuple):
    """A repository, a quick part of its suite, the files to break, and the test file that gets the flaky test."""

    name: str
    head: str
    check: str
    sources: list[str]
    breaks: int
    beside_flaky: int = 0
    test_file: str = ""


SUBJECTS = [
    Subject(
        name="cachetools",  # tkem/cachetools
        head="28d4506",
        check="PYTHONPATH=src python3 -m unittest tests.test_lru tests.test_lfu tests.test_ttl tests.test_tlru",
        sources=["src/cachetools/__init__.py"],
        breaks=13,
        beside_flaky=5,
        test_file="tests/test_lru.py",
    ),
    Subject(
        name="pycparser",  # eliben/pycparser
        head="89c9f3d",
        check="python3 -m unittest tests.test_c_lexer tests.test_c_generator",
        sources=["pycparser/c_lexer.py", "pycparser/c_generator.py", "pycparser/c_parser.py"],
        breaks=12,
        beside_flaky=4,
        test_file="tests/test_c_lexer.py",
    ),
    Subject(
        name="sqlparse",  # andialbrecht/sqlparse
        head="60cdc64",
        check=f"{sys.executable} -m pytest -q tests/test_split.py",
        sources=["sqlparse/engine/statement_splitter.py"],
        breaks=3,
        beside_flaky=1,
        test_file="tests/test_split.py",
    ),
    Subject(name="mux", head="db9d1d0", check="go test .", sources=["route.go", "regexp.go"], breaks=2),  # gorilla/mux
]


class Mistake(NamedTuple):
    path: str
    line: str
    wrong_line: str


class Trial:
    """One repository and one home, in which its breaks are planted one after another."""

    def __init__(self, subject, clones, scratch, seed):
        self.subject = subject
        self.clone = scratch / subject.name
        self.home = scratch / f"{subject.name}-home"
        self.random = random.Random(f"{seed} {subject.name}")
        self.day = date(2027, 3, 1)
        subprocess.run(["git", "clone", "-q", clones / subject.name, self.clone], check=True)
        self.history = self.git("rev-list", "--first-parent", f"-{COMMITS + 1}", subject.head).split()[::-1]
        self.git("checkout", "-qB", "planted", self.history[0])
        project = {"path": str(self.clone), "base": "planted", "check": subject.check, "timeout": "5m"}
        project["reads"] = [sys.prefix]
        self.home.mkdir()
        config = {"projects": [project], "allow": ["red-base", "flaky-test"]}
        (self.home / "config.yaml").write_text(json.dumps(config))

    def git(self, *words):
        done = subprocess.run(["git", *IDENTITY, *words], cwd=self.clone, check=True, capture_output=True, text=True)
        return done.stdout

    def desk(self, *words):
        command = [sys.executable, "-P", "-m", "nightdesk", "--home", self.home, *words, "--json"]
        env = os.environ | {"NIGHTDESK_NOW": f"{self.day}T04:15:00"}
        return json.loads(subprocess.run(command, env=env, check=True, capture_output=True).stdout)

    def night(self):
        self.day += timedelta(days=1)
        return self.desk("night")["note"]

    def apply(self, mistake):
        path = self.clone / mistake.path
        path.write_text(path.read_text().replace(f"\n{mistake.line}\n", f"\n{mistake.wrong_line}\n"))

    def candidates(self):
        """Return, shuffled, the mistakes that can be made in a line which every commit holds exactly once."""
        found = []
        for path in self.subject.sources:
            versions = [self.git("show", f"{commit}:{path}").splitlines() for commit in self.history]
            lines = [line for line in versions[0] if all(version.count(line) == 1 for version in versions)]
            for right, wrong in MISTAKES:
                found += [Mistake(path, line, line.replace(right, wrong, 1)) for line in lines if right in line]
        self.random.shuffle(found)
        return found

    def fails(self, commit, mistake):
        """Whether the suite, run without the desk, fails with this mistake. One that makes it hang is not used."""
        self.git("checkout", "-qf", "--detach", commit)
        self.apply(mistake)
        command = ["timeout", "20", "sh", "-c", self.subject.check]
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run(command, cwd=self.clone, env=env, capture_output=True).returncode == 1

    def plant(self, mistake, place, flaky_test):
        """Replay the history on the base, and return the commit at `place`, which brings the mistake."""
        flaky_place = self.random.randint(1, COMMITS)
        commits = [self.history[0]]
        for number, original in enumerate(self.history[1:], 1):
            self.git("read-tree", "--reset", "-u", original)
            if number >= place:
                self.apply(mistake)
            if flaky_test and number >= flaky_place:
                with (self.clone / self.subject.test_file).open("a") as file:
                    file.write(flaky_test)
            self.git("commit", "-qa", "--allow-empty", "-C", original)
            commits.append(self.git("rev-parse", "HEAD").strip())
        return commits[place]

    def run(self):
        """Return `right`, `none` or `wrong` for each break."""
        subject = self.subject
        mistakes = self.candidates()
        verdicts = []
        for number in range(subject.breaks):
            place = self.random.randint(1, COMMITS)
            ends = (self.history[place], self.history[-1])
            mistake = next(each for each in mistakes if all(self.fails(commit, each) for commit in ends))
            mistakes = [*mistakes[mistakes.index(mistake) + 1 :], mistake]
            self.git("checkout", "-qfB", "planted", self.history[0])
            note = self.night()
            assert "broken" not in note and "Not seen green" not in note, note
            rate = self.random.choice([0.2, 0.35, 0.5]) if number >= subject.breaks - subject.beside_flaky else 0
            culprit = self.plant(mistake, place, FLAKY_UNITTEST.format(number=number, rate=rate) if rate else "")
            verdicts.append(self.judge(culprit, rate))
        return verdicts

    def judge(self, culprit, rate):
        self.night()
        entries = self.desk("list")
        blamed = {entry["culprit"] for entry in entries if entry["class"] == "red-base"} - {None}
        verdict = "wrong" if blamed - {culprit} else "right" if blamed else "none"
        titles = "; ".join(entry["title"][:70] for entry in entries)
        print(f"{self.subject.name}, flaky {rate}: {verdict}: {titles}", flush=True)
        for entry in entries:
            if entry["class"] == "flaky-test":
                self.desk("decide", "drop", entry["id"])
        return verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.environ["PATH"] += f":{Path(__file__).resolve().parent.parent}/.tools/bin"
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(SUBJECTS)) as threads:
        trials = [Trial(subject, options.clones, Path(scratch), options.seed) for subject in SUBJECTS]
        verdicts = [verdict for some in threads.map(Trial.run, trials) for verdict in some]
    right = verdicts.count("right")
    wrong = verdicts.count("wrong")
    print(f"of {len(verdicts)} culprits, {right} named rightly (at least 27) and {wrong} wrongly (none)")
    sys.exit(right < 27 or wrong > 0)


if __name__ == "__main__":
    main()
