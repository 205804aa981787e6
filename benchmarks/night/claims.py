"""Claims as a night's drain makes them, with no try between: python claims.py HOME COUNT RESULT

The file RESULT gets the processor seconds of the median claim.
"""

import statistics
import sys
import time
from pathlib import Path

from drain.schedule.limits import Limits
from drain.schedule.planner import Planner
from drain.workspace.context import RunContext
from fleet.home import Home
from nightdesk.runtime import config


def main() -> None:
    home = Home(Path(sys.argv[1]))
    context = RunContext(home, config.load(home))
    projects = {project.name for project in context.settings.projects}
    planner = Planner(context, projects, Limits(context.settings.night))
    seconds = []
    for _ in range(int(sys.argv[2])):
        started = time.process_time()
        with context.gate.batch(verb="claim") as batch:
            claimed = planner.claim_next(batch, [])
        seconds.append(time.process_time() - started)
        assert claimed
        with context.gate.batch() as batch:
            entry_file = batch.get(claimed.claims[0].entry_file.entry.id)
            entry_file.entry.return_to_queue()
            batch.save(entry_file, "release")
    Path(sys.argv[3]).write_text(str(statistics.median(seconds)))


if __name__ == "__main__":
    main()
