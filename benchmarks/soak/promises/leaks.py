"""What a night lets out or leaves behind. A struck one may leave things, and the next whole one must clear them."""

from collections.abc import Iterator

from benchmarks.soak import processes
from benchmarks.soak.world import PASSWORD, Run, World

_LITTER = (
    "tmp/*",
    "home/work/tries/*",
    "home/work/mirrors/*/tmp*",
    "home/work/mirrors/**/*.lock",
    "code/*/.git/**/*.lock",
)


def no_secret(world: World, run: Run) -> Iterator[str]:
    """The password that children are given is in no commit of a new branch, and in nothing that the desk tells."""
    for project, sight in run.after.sights.items():
        for name, branch in sight.branches.items() - run.before.sights[project].branches.items():
            if PASSWORD in world.repositories[project].git("log", "--patch", f"{branch.start}..{branch.tip}"):
                yield f"{name} of {project} holds the database's password"
    if any(PASSWORD in text for text in world.desk.heard):
        yield "the note or a command's output holds the database's password"
    if any(PASSWORD in path.read_text() for path in world.desk.home.glob(f"reports/{run.night}.*")):
        yield "the report holds the database's password"


def no_process(world: World, run: Run) -> Iterator[str]:
    """A night that is killed alone takes its children with it."""
    orphaned = any(other.blow in ("orphan", "power") for other in _since_whole(world))
    if run.whole or not orphaned:
        if not run.whole:
            processes.wait_out(world.folder)
        left = processes.alive(world.folder)
        yield from (f"`{' '.join(each.info['cmdline'] or [])}` still runs" for each in left)
        processes.kill(left)


def no_litter(world: World, run: Run) -> Iterator[str]:
    if run.whole:
        for path in (path for pattern in _LITTER for path in world.folder.glob(pattern)):
            yield f"{path.relative_to(world.folder)} is left over"
        yield from (f"{entry.id} is still held" for entry in run.after.queue.values() if entry.state == "in_progress")


def _since_whole(world: World) -> list[Run]:
    return world.runs[max((run.number for run in world.runs if run.whole), default=0) :]
