"""The timer as lines of the user's crontab. Its public functions are those of the `Scheduler` protocol."""

import shutil
from pathlib import Path

from nightdesk.timer import commands, run_script
from nightdesk.timer.plan import TimerPlan

# What `crontab -l` says when the user has no crontab yet.
_NO_CRONTAB = ("no crontab for", "No such file")


def is_available() -> bool:
    return bool(shutil.which("crontab"))


def files(plan: TimerPlan) -> dict[Path, str]:
    """Return the script that cron runs, and a copy of our lines of the crontab."""
    return {run_script.path(plan): run_script.text(plan), plan.folder / "crontab": _our_lines(plan)}


def start(plan: TimerPlan) -> None:
    """Put our lines in the crontab. The caller has already written the `files` that they run."""
    _replace_our_lines(plan, _our_lines(plan))


def remove(plan: TimerPlan) -> bool:
    removed = _replace_our_lines(plan, "")
    for path in files(plan):
        path.unlink(missing_ok=True)
    return removed


def is_on(plan: TimerPlan) -> bool:
    return set(_split_lines(_our_lines(plan))) <= set(_split_lines(_read_crontab()))


def _our_lines(plan: TimerPlan) -> str:
    schedules = {job: f"{minute} {hour} * * *" for job, (hour, minute) in plan.daily_jobs.items()}
    if plan.serves_page:
        schedules["serve"] = "@reboot"
    command = f"/bin/sh {_quote(str(run_script.path(plan)))}"
    return "".join(f"{schedule} {command} {job}{_marker(plan)}\n" for job, schedule in schedules.items())


def _marker(plan: TimerPlan) -> str:
    """Return the comment that ends each of this home's lines, by which they are found again."""
    return f" # {plan.name} timer"


def _replace_our_lines(plan: TimerPlan, wanted: str) -> bool:
    """Put `wanted` in the place of this home's lines, and keep all others. Return whether the crontab changed."""
    lines = _split_lines(_read_crontab())
    ours = [line for line in lines if line.rstrip().endswith(_marker(plan))]
    if ours == _split_lines(wanted):
        return False
    others = "".join(f"{line}\n" for line in lines if line not in ours)
    commands.run_checked("crontab", "-", stdin=others + wanted)
    return True


def _read_crontab() -> str:
    """Return the user's crontab. One that cannot be read raises: taken for empty, it would be overwritten."""
    result = commands.run("crontab", "-l")
    if result.returncode and not any(words in result.stderr for words in _NO_CRONTAB):
        raise commands.error_for(result)
    return result.stdout


def _split_lines(text: str) -> list[str]:
    """Split at newlines only. `splitlines` would also drop a carriage return from the user's own lines."""
    return text.removesuffix("\n").split("\n") if text else []


def _quote(word: str) -> str:
    """Quote a word for the shell and for cron, which ends a command at a bare % and may halve a doubled backslash."""
    escaped = word.replace("'", "'\"'\"'")
    escaped = escaped.replace("\\", "\\''")  # The empty quotes keep two backslashes apart.
    escaped = escaped.replace("%", "'\\%'")
    return f"'{escaped}'"
