"""Each project's `setup` and `check`, really run on its base, as a night would run them."""

from collections.abc import Iterator

from drain.base import Base
from drain.bench import open_bench
from drain.shift import Shift
from fleet.errors import DeskError
from fleet.home import Home
from fleet.settings import Settings
from nightdesk.doctor.result import Result


def check(home: Home, settings: Settings) -> Iterator[Result]:
    shift = Shift(home, settings)
    if unchecked := [project.name for project in settings.projects if not project.check]:
        names = ", ".join(unchecked[:5]) + (f" and {len(unchecked) - 5} more" if len(unchecked) > 5 else "")
        mend = "Set each one's `check` in the config to the command that runs its tests."
        yield Result("warn", f"No `check` guards the work in {names}.", mend)
    for project in settings.projects:
        # A repository that cannot be reached, or a missing sandbox, is another check's to tell.
        if (project.setup or project.check) and not shift.sandbox.refusal():
            try:
                base = Base.sync(home, settings, project)
            except DeskError:
                continue
            yield _run(shift, base)


def _run(shift: Shift, base: Base) -> Result:
    project, where = base.project, " in the sandbox" if shift.sandbox.active else ""
    with open_bench(shift, base, "_doctor") as bench:
        checkout = bench.checkout(base.commit)
        problem = bench.set_up(checkout)
        if not problem and project.check and not (ended := bench.shell("check", project.check, checkout)).ok:
            problem = f"check {ended.with_last_line()}"
    if not problem:
        return Result(
            "ok", f"{project.name}: `{'check' if project.check else 'setup'}` passes on {base.branch}{where}."
        )
    hint = "name what it lacks under `env`, `reads` or `writes`" if where else "name what it lacks under `env`"
    mend = f"Read {bench.log.path}. If it passes by hand, give the project a `setup`, or {hint}."
    return Result("fail", f"{project.name}: on {base.branch}{where}, {problem.rstrip('.')}.", mend)
