"""What is wrong with a desk, and how to mend it. A check is one module, and one line in CHECKS."""

from collections.abc import Callable, Iterable, Iterator

from fleet.bugs import explain
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from nightdesk.doctor import commands, delivery, disk, forges, queue, repositories, sandbox, services, timer, workers
from nightdesk.doctor.result import CheckResult
from nightdesk.runtime import config

CHECKS: dict[str, Callable[[Home, Settings], Iterable[CheckResult]]] = {
    "disk": disk.check,
    "repository": repositories.check,
    "sandbox": sandbox.check,
    "commands": commands.check,
    "workers": workers.check,
    "running": services.check,
    "forge": forges.check,
    "delivery": delivery.check,
    "timer": timer.check,
    "queue": queue.check,
}


def examine(home: Home, *, quick: bool = False) -> Iterator[tuple[str, CheckResult]]:
    """Each check's name with each of its results. The config comes first, since all the others need it."""
    if not home.config.exists():
        yield "config", CheckResult("fail", f"{home.config} does not exist.", "Run `nightdesk init PATH`.")
        return
    try:
        settings = config.load(home)
    except DeskError as error:
        yield "config", CheckResult("fail", str(error), "Correct that file, then run `nightdesk doctor` again.")
        return
    yield "config", CheckResult("ok", f"{home.config} is valid.")
    for name, check in CHECKS.items():
        if quick and name == "commands":
            continue
        try:
            yield from ((name, result) for result in check(home, settings))
        except Exception as error:
            yield name, CheckResult("fail", f"The check could not be made: {explain(error, home)}")
