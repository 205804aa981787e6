"""An owner's first week: `init --try` and seven nights for each clone, with no edit and no model.

Each clone gets a desk of its own under OUT, beside its notes and the diff of each review, which are there to be read
and labelled. The nights add branches to the clones, so use copies.
"""

import argparse
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

NIGHTS = 7


def nightdesk(home, *args, now=None):
    env = {**os.environ, "NIGHTDESK_HOME": str(home)}
    if now:
        env["NIGHTDESK_NOW"] = now.isoformat(timespec="seconds")
    command = [sys.executable, "-P", "-m", "nightdesk", *args]
    return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True).stdout


def first_week(clone, folder):
    """Return how the clone's `check` fared in `init`, and the entries that are open after the week."""
    home = folder / "home"
    folder.mkdir(parents=True)
    enrolled = nightdesk(home, "init", "--try", "--json", str(clone))
    (folder / "init.json").write_text(enrolled)
    [tryout] = json.loads(enrolled)["tried"]
    today = datetime.now(UTC)
    notes = [nightdesk(home, "night", now=today + timedelta(days=day)) for day in range(NIGHTS)]
    (folder / "notes.txt").write_text("\n---\n".join(notes))
    entries = json.loads(nightdesk(home, "list", "--json"))
    for entry in entries:
        if entry["state"] == "review":
            (folder / f"{entry['id']}.diff").write_text(nightdesk(home, "diff", entry["id"]))
    return tryout, entries


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("clones", type=Path, nargs="+")
    arguments = parser.parse_args()
    for clone in arguments.clones:
        tryout, entries = first_week(clone.resolve(), arguments.out.resolve() / clone.name)
        print(f"{clone.name}: {tryout['message']}", flush=True)
        for entry in entries:
            print(f"  {entry['state']} {entry['class']}: {entry['title']}", flush=True)


if __name__ == "__main__":
    main()
