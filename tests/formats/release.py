"""Keep what this release writes and promises, for every later one to be held to: python -m tests.formats.release"""

import json
import os
import shutil
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from tests.formats import surface
from tests.formats.tour import Tour

RELEASES = Path(__file__).parent / "releases"
READINGS = ("list --all", "list --ready", "plan", "rules", "token list")


def readings(desk):
    """What the commands that only read say of a home."""
    shown = [f"show {entry['id']}" for entry in desk.entries()]
    return {words: desk.json(*words.split()) for words in [*READINGS, *shown]}


def record(folder):
    tour = Tour()
    answers = readings(tour.desk)
    shutil.copytree(
        tour.desk.home, folder / "home", ignore=shutil.ignore_patterns(".*", "cache", "work", "logs", "reports")
    )
    for repo in (tour.repo, tour.library):
        repo.git("bundle", "create", folder / f"{repo.path.name}.bundle", "--all")
    for name, value in {"answers": answers, "surface": surface.describe(tour.said)}.items():
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(item)}" for key, item in value.items())
        (folder / f"{name}.json").write_text(f"{{\n{lines}\n}}\n".replace(str(tour.desk.home), "HOME"))


if __name__ == "__main__":
    if (target := RELEASES / version("nightdesk")).exists():
        sys.exit(f"{target} exists, and what a release wrote is never changed")
    with tempfile.TemporaryDirectory() as user:
        Path(user, ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.invalid\n")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=user, TZ="UTC", NIGHTDESK_OSV=f"{user}/no-advisories")
        time.tzset()
        record(target)
