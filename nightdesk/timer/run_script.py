"""The shell script, run.sh, through which cron and launchd start each job.

Neither scheduler can run a second command after a failure, and a crontab line is too short for a PATH.
"""

import shlex
from pathlib import Path

from gate.model.roles import Refused
from nightdesk.timer.plan import JOBS, TimerPlan


def path(plan: TimerPlan) -> Path:
    return plan.folder / "run.sh"


def text(plan: TimerPlan) -> str:
    """Return the script, which takes the job's name as its argument. `doctor` compares it with the installed one."""
    commands = {job: shlex.join(plan.command(job)) for job in JOBS}
    return f"""\
#!/bin/sh
# Written by `nightdesk schedule`, which will overwrite it.
export PATH={shlex.quote(plan.path)}
logs={shlex.quote(str(plan.home / "logs"))}
mkdir -p "$logs" && exec >"$logs/timer-$1.log" 2>&1
case $1 in
night)
  {commands["night"]}
  status=$?
  # {Refused.exit_code} means that a night is already running.
  case $status in 0 | {Refused.exit_code}) exit 0 ;; esac
  {commands["failed"]}
  exit $status ;;
deliver) exec {commands["deliver"]} ;;
serve) exec {commands["serve"]} ;;
esac
"""
