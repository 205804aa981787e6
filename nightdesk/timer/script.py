"""The script that cron and launchd start. Neither can act on a failure, and a crontab line is too short for a PATH."""

import shlex
from pathlib import Path

from gate.model.roles import Refused
from nightdesk.timer.plan import TimerPlan


def path(plan: TimerPlan) -> Path:
    return plan.folder / "run.sh"


def text(plan: TimerPlan) -> str:
    night, failed, deliver, serve = (shlex.join(plan.command(job)) for job in ("night", "failed", "deliver", "serve"))
    return f"""\
#!/bin/sh
# Written by `nightdesk schedule`, which will overwrite it.
export PATH={shlex.quote(plan.path)}
logs={shlex.quote(str(plan.home / "logs"))}
mkdir -p "$logs" && exec >"$logs/timer-$1.log" 2>&1
case $1 in
night)
  {night}
  status=$?
  # {Refused.exit_code} means that a night is already running.
  case $status in 0 | {Refused.exit_code}) exit 0 ;; esac
  {failed}
  exit $status ;;
deliver) exec {deliver} ;;
serve) exec {serve} ;;
esac
"""
