"""Finding what is wrong with a desk, and saying how to mend it. A check is one module, and one line in CHECKS."""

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


def run_checks(home: Home, *, quick: bool = False) -> Iterator[tuple[str, CheckResult]]:
    """Yield each result with its check's name. `quick` leaves out the projects' own commands.

    The config is checked first, since all the others need it. A check that raises fails, and the rest still run.
    """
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
            for result in check(home, settings):
                yield name, result
        except Exception as error:
            yield name, CheckResult("fail", f"The check could not be made: {explain(error, home)}")
