"""The timer as systemd user units. It provides the functions of the `Scheduler` protocol."""

import os
import shutil
from pathlib import Path

from gate.model.roles import Refused
from nightdesk.timer import commands
from nightdesk.timer.plan import TimerPlan

# The command that turns linger on. Without polkit, as on a plain Debian server, that takes sudo.
ENABLE_LINGER_COMMAND = "sudo loginctl enable-linger $USER"

_SYSTEMCTL = ("systemctl", "--user")
# What follows the timer's name in the name of each unit that it may have.
_UNIT_SUFFIXES = (".service", ".timer", "-failed.service", "-deliver.service", "-deliver.timer", "-serve.service")

# The lines that end each kind of service's unit.
_SHORT_JOB_OPTIONS = "Type=oneshot\nTimeoutStartSec=900\n"
_SERVER_OPTIONS = "Restart=on-failure\nRestartSec=30\n\n[Install]\nWantedBy=default.target\n"


def is_available() -> bool:
    return bool(shutil.which("systemctl")) and _succeeds("show-environment")


def files(plan: TimerPlan) -> dict[Path, str]:
    night_options = (
        "Type=oneshot\n"
        f"TimeoutStartSec={plan.timeout_s}\n"
        f"SuccessExitStatus={Refused.exit_code}\n"  # A night is already running, which is no failure.
        "KillMode=mixed\n"
        "Nice=10\n"
    )
    on_failure = f"OnFailure={plan.name}-failed.service\n"
    units = {
        ".service": _service(plan, "night", "the night", options=night_options, dependencies=on_failure),
        ".timer": _timer(plan, "night", "start the night"),
        "-failed.service": _service(plan, "failed", "say that the night failed", options=_SHORT_JOB_OPTIONS),
    }
    if "deliver" in plan.daily_jobs:
        after_night = f"After={plan.name}.service\n"
        units["-deliver.service"] = _service(
            plan, "deliver", "send the held note", options=_SHORT_JOB_OPTIONS, dependencies=after_night
        )
        units["-deliver.timer"] = _timer(plan, "deliver", "send the held note on time")
    if plan.serves_page:
        units["-serve.service"] = _service(plan, "serve", "the phone page", options=_SERVER_OPTIONS)
    return {_unit_path(plan, suffix): text for suffix, text in units.items()}


def start(plan: TimerPlan) -> None:
    _remove_units(plan, keep=set(files(plan)))
    commands.run_checked(*_SYSTEMCTL, "daemon-reload")
    commands.run_checked(*_SYSTEMCTL, "enable", *_units_to_enable(plan))
    commands.run_checked(*_SYSTEMCTL, "restart", *_units_to_enable(plan))


def remove(plan: TimerPlan) -> bool:
    removed = _remove_units(plan, keep=set())
    if removed:
        commands.run_checked(*_SYSTEMCTL, "daemon-reload")
    return removed


def is_on(plan: TimerPlan) -> bool:
    return all(_succeeds("is-enabled", unit) and _succeeds("is-active", unit) for unit in _units_to_enable(plan))


def lingers() -> bool:
    """Whether linger is on for this user. Without it, their timers stop when they log out."""
    if not shutil.which("loginctl"):
        return False
    result = commands.run("loginctl", "show-user", str(os.getuid()), "--property=Linger")
    return result.stdout.strip() == "Linger=yes"


def _succeeds(*arguments: str) -> bool:
    """Whether `systemctl --user` exits with 0 for these arguments."""
    return commands.run(*_SYSTEMCTL, *arguments).returncode == 0


def _unit_path(plan: TimerPlan, suffix: str) -> Path:
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return config_home / "systemd" / "user" / f"{plan.name}{suffix}"


def _units_to_enable(plan: TimerPlan) -> list[str]:
    return [path.name for path in files(plan) if _needs_enabling(path)]


def _needs_enabling(unit: Path) -> bool:
    """Whether the unit is a timer or the page's server. The other services are started by another unit."""
    return unit.name.endswith((".timer", "-serve.service"))


def _remove_units(plan: TimerPlan, keep: set[Path]) -> bool:
    """Stop and delete the home's units that are not in `keep`. Return whether there were any."""
    units = [_unit_path(plan, suffix) for suffix in _UNIT_SUFFIXES]
    stale = [unit for unit in units if unit.exists() and unit not in keep]
    enabled = [unit.name for unit in stale if _needs_enabling(unit)]
    if enabled:
        commands.run_checked(*_SYSTEMCTL, "disable", "--now", *enabled)
    for unit in stale:
        commands.run(*_SYSTEMCTL, "reset-failed", unit.name)  # Otherwise a unit that once failed stays listed.
        unit.unlink()
    return bool(stale)


def _service(plan: TimerPlan, job: str, description: str, *, options: str, dependencies: str = "") -> str:
    """Return the text of a service unit. The lines of `dependencies` end its [Unit], and `options` its [Service]."""
    python, *arguments = plan.command(job)
    if "$" in python or "$" in str(plan.home):
        python = f":{python}"  # This prefix turns off systemd's expansion of variables.
    command = " ".join(_quote(word) for word in [python, *arguments])
    environment = _quote(f"PATH={plan.path}")
    return (
        "[Unit]\n"
        f"Description=nightdesk: {description}\n"
        f"{dependencies}\n"
        "[Service]\n"
        f"Environment={environment}\n"
        f"ExecStart={command}\n"
        "StandardOutput=null\n"  # It has links that decide as the owner, and others may read the journal.
        "StandardError=journal\n"
        f"{options}"
    )


def _timer(plan: TimerPlan, job: str, description: str) -> str:
    """Return the text of the timer unit of a daily job."""
    hour, minute = plan.daily_jobs[job]
    return (
        f"[Unit]\nDescription=nightdesk: {description}\n\n"
        f"[Timer]\nOnCalendar=*-*-* {hour:02}:{minute:02}:00\nPersistent=true\n\n"
        "[Install]\nWantedBy=timers.target\n"
    )


def _quote(word: str) -> str:
    """Quote a word for a unit file, in which % starts a specifier."""
    if all(letter.isalnum() or letter in "/.-_=:" for letter in word):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'
