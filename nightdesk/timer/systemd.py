"""The timer as systemd user units."""

import os
import shutil
from pathlib import Path

from gate.model.roles import Refused
from nightdesk.timer.plan import TimerPlan
from nightdesk.timer.programs import ask, do

_SYSTEMCTL = ("systemctl", "--user")
# Without polkit, as on a plain Debian server, a user may not turn it on alone.
LINGER = "sudo loginctl enable-linger $USER"
_SUFFIXES = (".service", ".timer", "-failed.service", "-deliver.service", "-deliver.timer", "-serve.service")


def is_here() -> bool:
    return bool(shutil.which("systemctl")) and not ask(*_SYSTEMCTL, "show-environment").returncode


def files(plan: TimerPlan) -> dict[Path, str]:
    name = plan.name
    # The gate's refusal means that a night is already running, which is no failure.
    ending = f"TimeoutStartSec={plan.timeout_s}\nSuccessExitStatus={Refused.exit_code}\nKillMode=mixed\nNice=10\n"
    once = "Type=oneshot\nTimeoutStartSec=900\n"
    units = {
        ".service": _service(plan, "night", f"the night\nOnFailure={name}-failed.service", f"Type=oneshot\n{ending}"),
        ".timer": _timer(plan, "night", "start the night"),
        "-failed.service": _service(plan, "failed", "say that the night failed", once),
    }
    if "deliver" in plan.hours:
        units["-deliver.service"] = _service(plan, "deliver", f"send the held note\nAfter={name}.service", once)
        units["-deliver.timer"] = _timer(plan, "deliver", "send the held note on time")
    if plan.serves:
        always = "Restart=on-failure\nRestartSec=30\n\n[Install]\nWantedBy=default.target\n"
        units["-serve.service"] = _service(plan, "serve", "the phone page", always)
    return {_folder() / f"{name}{suffix}": text for suffix, text in units.items()}


def start(plan: TimerPlan) -> None:
    _clear(plan, keep=set(files(plan)))
    do(*_SYSTEMCTL, "daemon-reload")
    do(*_SYSTEMCTL, "enable", *_enabled(plan))
    do(*_SYSTEMCTL, "restart", *_enabled(plan))


def remove(plan: TimerPlan) -> bool:
    if removed := _clear(plan, keep=set()):
        do(*_SYSTEMCTL, "daemon-reload")
    return removed


def is_on(plan: TimerPlan) -> bool:
    questions = ((question, unit) for unit in _enabled(plan) for question in ("is-enabled", "is-active"))
    return not any(ask(*_SYSTEMCTL, *question).returncode for question in questions)


def lingers() -> bool:
    """Without linger, a user's timers stop when they log out."""
    question = ("loginctl", "show-user", str(os.getuid()), "--property=Linger")
    return bool(shutil.which("loginctl")) and ask(*question).stdout.strip() == "Linger=yes"


def _folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"


def _enabled(plan: TimerPlan) -> list[str]:
    return [path.name for path in files(plan) if _starts_itself(path)]


def _starts_itself(unit: Path) -> bool:
    return unit.name.endswith((".timer", "-serve.service"))


def _clear(plan: TimerPlan, keep: set[Path]) -> bool:
    units = (_folder() / f"{plan.name}{suffix}" for suffix in _SUFFIXES)
    stale = [unit for unit in units if unit.exists() and unit not in keep]
    if started := [unit.name for unit in stale if _starts_itself(unit)]:
        do(*_SYSTEMCTL, "disable", "--now", *started)
    for unit in stale:
        ask(*_SYSTEMCTL, "reset-failed", unit.name)  # or one that once failed stays listed, with no file
        unit.unlink()
    return bool(stale)


def _service(plan: TimerPlan, job: str, about: str, rest: str) -> str:
    python, *arguments = plan.command(job)
    literal = ":" if "$" in f"{python}{plan.home}" else ""  # This prefix turns off the expansion of variables.
    command = " ".join(map(_quote, [literal + python, *arguments]))
    # stdout has links that decide as the owner, and others may read the journal.
    return (
        f"[Unit]\nDescription=nightdesk: {about}\n\n"
        f"[Service]\nEnvironment={_quote(f'PATH={plan.path}')}\nExecStart={command}\n"
        f"StandardOutput=null\nStandardError=journal\n{rest}"
    )


def _timer(plan: TimerPlan, job: str, about: str) -> str:
    hour, minute = plan.hours[job]
    return (
        f"[Unit]\nDescription=nightdesk: {about}\n\n"
        f"[Timer]\nOnCalendar=*-*-* {hour:02}:{minute:02}:00\nPersistent=true\n\n"
        "[Install]\nWantedBy=timers.target\n"
    )


def _quote(word: str) -> str:
    if all(letter.isalnum() or letter in "/.-_=:" for letter in word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
