"""Try a change of one comment against a test that passes half the time."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.contracts.desk import describe, try_task
from benchmarks.contracts.manifest import Commands
from benchmarks.contracts.records import Row
from benchmarks.contracts.shell import commit_all, create_repository

_COIN = '. ./pool.sh\n[ "$(od -An -N1 -tu1 /dev/urandom)" -lt 128 ]\n'


def toss(folder: Path) -> Row:
    project = folder / "project"
    create_repository(project)
    (project / "pool.sh").write_text("size=4\n")
    (project / "test_pool.sh").write_text(_COIN)
    commit_all(project, "Add a flaky test")
    child = ["sh", "-c", "echo '# The race is gone.' >> pool.sh"]
    return try_task(folder, Commands(), child, ["--verify", "sh test_pool.sh"])


def print_luck(rows: Sequence[Row]) -> None:
    """Print how many tries were verified or closed, and how all of them ended."""
    lucky = [row for row in rows if row["state"] in ("review", "done")]
    for row in lucky:
        print(describe(row))
    tried = [row for row in rows if row["tried"]]
    print(f"{len(lucky)} of {len(rows)} became a review or done; the work of {len(tried)} was judged")
    endings = Counter(f"{row['state']}, {row.get('attempt', {}).get('outcome', 'not tried')}" for row in rows)
    for ending, count in endings.most_common():
        print(f"{count:5} {ending}")
