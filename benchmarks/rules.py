"""How many repeated questions still reach the owner in 21 real nights: python benchmarks/rules.py

A scripted owner answers each morning's questions and accepts every rule that is offered. Some kinds of question
always get the same answer, so a rule should take them over. The others must never be answered by a rule.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

NIGHTS = 21
MAX_REPEATS_ASKED = 9
HIGH_LIMITS = {"max_tries": 100, "max_open_reviews": 100, "max_new_reviews": 100}
ADVICE = "Restart the fixture first."
CHILD_SCRIPT = f"""
prompt=$(cat)
case "$prompt" in
  *"{ADVICE}"*) echo mended > "$NIGHTDESK_ENTRY.txt" ;;
  *"Case unsafe"*) ;;
  *) nightdesk escalate "$NIGHTDESK_ENTRY" "I cannot go on alone." ;;
esac
"""


class QuestionKind(NamedTuple):
    """A kind of question that arises once on each of `nights`. Its cases go round `projects` and `answers`."""

    name: str
    cls: str
    reason: str
    projects: list[str]
    answers: list[str]
    nights: list[int]


class ScriptedCase(NamedTuple):
    """An entry that is added on one night, and the answer that the owner would give about it."""

    night: int
    draft: dict[str, Any]
    answer: str


REPEATING = [
    QuestionKind("flaky", "flaky-test", "escalated", ["site"], ["retry"], list(range(0, 20, 2))),
    QuestionKind("vendored", "vendored", "unsafe", ["site", "api"], ["drop"], list(range(1, 21, 2))),
    QuestionKind("upstream", "upstream", "green", ["api"], ["done"], list(range(2, 20, 2))),
]
OTHERS = [
    QuestionKind("mixed", "design", "escalated", ["site"], ["drop", "drop", "done"], list(range(0, 18, 2))),
    QuestionKind("catch-all", "task", "escalated", ["site"], ["drop"], list(range(1, 17, 2))),
    QuestionKind("other-project", "flaky-test", "escalated", ["api"], ["drop", "done"], [7, 11, 15, 19]),
    QuestionKind("other-reason", "vendored", "escalated", ["site"], ["done", "drop"], [3, 8, 13, 20]),
]


def make_repository(folder: Path) -> None:
    folder.mkdir()
    (folder / "test.sh").write_text('test -s "$1"\n')
    for args in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Start"]):
        subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True)


def make_home(scratch: Path) -> Path:
    """Create a home with two projects and one worker, and return its path."""
    projects = [scratch / "site", scratch / "api"]
    for project in projects:
        make_repository(project)
    config = {
        "projects": [str(project) for project in projects],
        "workers": {"w": {"command": ["sh", "-c", CHILD_SCRIPT]}},
        "night": HIGH_LIMITS,
        "sandbox": "off",
    }
    home = scratch / "home"
    home.mkdir()
    (home / "config.yaml").write_text(json.dumps(config))
    return home


def nightdesk(*args: str, stdin: str | None = None) -> str:
    """Run a command that must succeed, and return its output."""
    command = [sys.executable, "-P", "-m", "nightdesk", *args]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert result.returncode == 0, (args, result.stderr)
    return result.stdout


def cases_of(kinds: list[QuestionKind]) -> Iterator[ScriptedCase]:
    for kind in kinds:
        for night, project, answer in zip(kind.nights, cycle(kind.projects), cycle(kind.answers)):
            id = f"{kind.name}-{night}"
            draft = {
                "id": id,
                "project": project,
                "class": kind.cls,
                "title": f"Case {kind.reason} of night {night}",
                "verify": "sh test.sh test.sh" if kind.reason == "green" else f"sh test.sh {id}.txt",
                "retry_safe": kind.reason != "unsafe",
            }
            yield ScriptedCase(night, draft, answer)


def play_morning(answer_by_id: dict[str, str]) -> list[str]:
    """Answer all that waits, merge every review and accept every offer. Return the ids that the owner was asked."""
    entries = json.loads(nightdesk("list", "--json"))
    asked = [entry["id"] for entry in entries if entry["needs"]]
    for answer in sorted({answer_by_id[id] for id in asked}):
        ids = [id for id in asked if answer_by_id[id] == answer]
        advice = ["--note", ADVICE] if answer == "retry" else []
        nightdesk("decide", answer, *ids, *advice)
    reviews = [entry["id"] for entry in entries if entry["state"] == "review"]
    if reviews:
        nightdesk("decide", "merge", *reviews)
    for offer in json.loads(nightdesk("rules", "--json"))["offered"]:
        nightdesk("rules", "accept", offer["id"])
    return asked


def read_answers(home: Path) -> list[dict[str, Any]]:
    """Return the trace's `decided` events, without the merges."""
    events: list[dict[str, Any]] = []
    for path in sorted(home.glob("traces/*.jsonl")):
        events += map(json.loads, path.read_text().splitlines())
    return [event for event in events if event["type"] == "decided" and event["answer"] != "merge"]


def play_nights(home: Path, cases: list[ScriptedCase]) -> tuple[list[str], list[str]]:
    """Run every night and morning. Return the ids that the owner answered, and those that a rule answered."""
    os.environ["NIGHTDESK_HOME"] = str(home)
    answer_by_id = {case.draft["id"]: case.answer for case in cases}
    asked = []
    for night in range(NIGHTS):
        day = date(2027, 3, 1) + timedelta(days=night)
        os.environ["NIGHTDESK_NOW"] = f"{day}T04:00"
        drafts = [case.draft for case in cases if case.night == night]
        nightdesk("add", "--from", "-", stdin=json.dumps(drafts))
        nightdesk("night")
        os.environ["NIGHTDESK_NOW"] = f"{day}T08:00"
        asked += play_morning(answer_by_id)
    print(nightdesk("stats"))
    decided = read_answers(home)
    assert Counter(event["entry"] for event in decided) == Counter(list(answer_by_id)), "each case must escalate once"
    assert all(event["answer"] == answer_by_id[event["entry"]] for event in decided), "a rule differed from the owner"
    return asked, [event["entry"] for event in decided if event["actor"].startswith("rule:")]


def main() -> None:
    for who in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{who}_NAME": "Benchmark", f"GIT_{who}_EMAIL": "benchmark@localhost"}
    cases = list(cases_of(REPEATING + OTHERS))
    with tempfile.TemporaryDirectory() as scratch:
        asked, ruled = play_nights(make_home(Path(scratch)), cases)
    repeats = {case.draft["id"] for case in cases_of(REPEATING)}
    repeats_asked = [id for id in asked if id in repeats]
    others_ruled = [id for id in ruled if id not in repeats]
    print(f"{NIGHTS} nights, {len(asked) + len(ruled)} escalations")
    print(f"repeats that reached the owner: {len(repeats_asked)} of {len(repeats)} (at most {MAX_REPEATS_ASKED})")
    print(f"others that a rule settled: {len(others_ruled)} of {len(cases) - len(repeats)} (none)")
    if len(repeats_asked) > MAX_REPEATS_ASKED or others_ruled:
        sys.exit(1)


if __name__ == "__main__":
    main()
