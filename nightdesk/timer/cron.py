"""The timer as lines of the user's crontab."""

import shutil
from pathlib import Path

from nightdesk.timer import script
from nightdesk.timer.plan import TimerPlan
from nightdesk.timer.programs import ask, do, failure


def is_here() -> bool:
    return bool(shutil.which("crontab"))


def files(plan: TimerPlan) -> dict[Path, str]:
    times = {job: f"{minute} {hour} * * *" for job, (hour, minute) in plan.hours.items()}
    times |= {"serve": "@reboot"} if plan.serves else {}
    command = f"/bin/sh {_quote(str(script.path(plan)))}"
    lines = "".join(f"{time} {command} {job}{_mark(plan)}\n" for job, time in times.items())
    return {script.path(plan): script.text(plan), _copy(plan): lines}


def start(plan: TimerPlan) -> None:
    _replace(plan, files(plan)[_copy(plan)])


def remove(plan: TimerPlan) -> bool:
    removed = _replace(plan, "")
    for path in files(plan):
        path.unlink(missing_ok=True)
    return removed


def is_on(plan: TimerPlan) -> bool:
    return set(_lines(files(plan)[_copy(plan)])) <= set(_lines(_read()))


def _copy(plan: TimerPlan) -> Path:
    return plan.folder / "crontab"


def _mark(plan: TimerPlan) -> str:
    return f" # {plan.name} timer"


def _replace(plan: TimerPlan, ours: str) -> bool:
    """Whether the crontab changed."""
    before = _lines(_read())
    mine = [line for line in before if line.rstrip().endswith(_mark(plan))]
    if changed := mine != _lines(ours):
        do("crontab", "-", stdin="".join(f"{line}\n" for line in before if line not in mine) + ours)
    return changed


def _read() -> str:
    """A crontab that cannot be read must not pass for an empty one, which would then replace it."""
    ran = ask("crontab", "-l")
    if ran.returncode and not any(words in ran.stderr for words in ("no crontab for", "No such file")):
        raise failure(ran)
    return ran.stdout


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _quote(word: str) -> str:
    """cron ends a command at a bare %, and some crons halve a doubled backslash."""
    return "'" + word.replace("'", "'\"'\"'").replace("\\", "\\''").replace("%", "'\\%'") + "'"
