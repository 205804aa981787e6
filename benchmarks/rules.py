"""How many repeated questions still reach the owner in 21 real nights: python benchmarks/rules.py"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

NIGHTS = 21
ROOMY = {"max_tries": 100, "max_open_reviews": 100, "max_new_reviews": 100}
ADVICE = "Restart the fixture first."
CHILD = f"""
prompt=$(cat)
case "$prompt" in
  *"{ADVICE}"*) echo mended > "$NIGHTDESK_ENTRY.txt" ;;
  *"Case unsafe"*) ;;
  *) nightdesk escalate "$NIGHTDESK_ENTRY" "I cannot go on alone." ;;
esac
"""


class Kind(NamedTuple):
    """One case arises on each of `nights`. The owner goes round `answers`."""

    name: str
    cls: str
    reason: str
    projects: list[str]
    answers: list[str]
    nights: list[int]


REPEATING = [
    Kind("flaky", "flaky-test", "escalated", ["site"], ["retry"], list(range(0, 20, 2))),
    Kind("vendored", "vendored", "unsafe", ["site", "api"], ["drop"], list(range(1, 21, 2))),
    Kind("upstream", "upstream", "green", ["api"], ["done"], list(range(2, 20, 2))),
]
OTHERS = [
    Kind("mixed", "design", "escalated", ["site"], ["drop", "drop", "done"], list(range(0, 18, 2))),
    Kind("catch-all", "task", "escalated", ["site"], ["drop"], list(range(1, 17, 2))),
    Kind("other-project", "flaky-test", "escalated", ["api"], ["drop", "done"], [7, 11, 15, 19]),
    Kind("other-reason", "vendored", "escalated", ["site"], ["done", "drop"], [3, 8, 13, 20]),
]


def make_repository(folder):
    folder.mkdir()
    (folder / "test.sh").write_text('test -s "$1"\n')
    for words in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Start"]):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


def desk(*words, stdin=None):
    ran = subprocess.run([sys.executable, "-P", "-m", "nightdesk", *words], input=stdin, capture_output=True, text=True)
    assert ran.returncode == 0, (words, ran.stderr)
    return ran.stdout


def cases(kind):
    """Each case's night, its entry, and the answer that the owner would give."""
    for night, project, answer in zip(kind.nights, cycle(kind.projects), cycle(kind.answers)):
        id = f"{kind.name}-{night}"
        entry = {"id": id, "project": project, "class": kind.cls, "title": f"Case {kind.reason} of night {night}"}
        entry["verify"] = "sh test.sh test.sh" if kind.reason == "green" else f"sh test.sh {id}.txt"
        yield night, entry | {"retry_safe": kind.reason != "unsafe"}, answer


def morning(answers):
    """The owner answers all that waits, merges every review and accepts every offer. Returns who asked."""
    entries = json.loads(desk("list", "--json"))
    asked = [entry["id"] for entry in entries if entry["needs"]]
    for answer in sorted({answers[id] for id in asked}):
        advice = ["--note", ADVICE] if answer == "retry" else []
        desk("decide", answer, *(id for id in asked if answers[id] == answer), *advice)
    if reviews := [entry["id"] for entry in entries if entry["state"] == "review"]:
        desk("decide", "merge", *reviews)
    for offer in json.loads(desk("rules", "--json"))["offered"]:
        desk("rules", "accept", offer["id"])
    return asked


def play(scratch, script):
    home, answers, asked = scratch / "home", {entry["id"]: answer for _, entry, answer in script}, []
    os.environ["NIGHTDESK_HOME"] = str(home)
    home.mkdir()
    projects = [scratch / "site", scratch / "api"]
    for project in projects:
        make_repository(project)
    config = {"projects": list(map(str, projects)), "workers": {"w": {"command": ["sh", "-c", CHILD]}}}
    (home / "config.yaml").write_text(json.dumps(config | {"night": ROOMY, "sandbox": "off"}))
    for number in range(NIGHTS):
        day = date(2027, 3, 1) + timedelta(days=number)
        os.environ["NIGHTDESK_NOW"] = f"{day}T04:00"
        desk("add", "--from", "-", stdin=json.dumps([entry for night, entry, _ in script if night == number]))
        desk("night")
        os.environ["NIGHTDESK_NOW"] = f"{day}T08:00"
        asked += morning(answers)
    print(desk("stats"))
    lines = (line for path in sorted(home.glob("traces/*.jsonl")) for line in path.read_text().splitlines())
    decided = [event for event in map(json.loads, lines) if event["type"] == "decided" and event["answer"] != "merge"]
    assert Counter(event["entry"] for event in decided) == Counter(list(answers)), "each case must escalate once"
    assert all(event["answer"] == answers[event["entry"]] for event in decided), "a rule differed from the owner"
    return asked, [event["entry"] for event in decided if event["actor"].startswith("rule:")]


def main():
    for who in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{who}_NAME": "Benchmark", f"GIT_{who}_EMAIL": "benchmark@localhost"}
    script = [case for kind in REPEATING + OTHERS for case in cases(kind)]
    with tempfile.TemporaryDirectory() as scratch:
        asked, ruled = play(Path(scratch), script)
    repeats = {entry["id"] for kind in REPEATING for _, entry, _ in cases(kind)}
    reached, strayed = sum(id in repeats for id in asked), sum(id not in repeats for id in ruled)
    print(f"{NIGHTS} nights, {len(asked) + len(ruled)} escalations")
    print(f"repeats that reached the owner: {reached} of {len(repeats)} (at most 9)")
    print(f"others that a rule settled: {strayed} of {len(script) - len(repeats)} (none)")
    sys.exit(not (reached <= 9 and strayed == 0))


if __name__ == "__main__":
    main()
