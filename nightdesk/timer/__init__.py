"""Installs and removes the timer that starts the night. Each scheduler is one module, and one line in KINDS."""

from pathlib import Path
from typing import Literal, NamedTuple, Protocol, cast

from fleet import files
from fleet.config import secrets
from fleet.config.settings import Settings
from fleet.ecosystems import package_settings
from fleet.errors import BadInput, DeskError, suggest
from fleet.home import Home
from fleet.process import proxies
from fleet.secrets.extract import in_variables
from nightdesk.runtime import records
from nightdesk.timer import cron, guarded_folders, launchd, plan, systemd
from nightdesk.timer.plan import TimerPlan

KindName = Literal["systemd", "launchd", "cron"]


class Scheduler(Protocol):
    """What the module of each kind of timer provides."""

    def is_available(self) -> bool:
        """Whether this user can use the scheduler on this machine."""

    def files(self, plan: TimerPlan) -> dict[Path, str]:
        """Return the text of each file that the timer needs, by its path."""

    def start(self, plan: TimerPlan) -> None:
        """Turn the jobs on, once the files are written. Jobs that the plan no longer has are removed."""

    def remove(self, plan: TimerPlan) -> bool:
        """Turn the jobs off and delete their files. Return whether there was anything to remove."""

    def is_on(self, plan: TimerPlan) -> bool:
        """Whether every job of the plan is turned on."""


# In order of preference.
KINDS: dict[str, Scheduler] = {"systemd": systemd, "launchd": launchd, "cron": cron}


class InstalledTimer(records.JsonRecord, kw_only=True):
    """The content of timer/installed.json. `path` is the PATH that the jobs were given."""

    kind: KindName
    path: str


class TimerPreview(NamedTuple):
    """The text of each of a timer's files by its path, and any warnings about its times."""

    files: dict[Path, str]
    warnings: list[str]


def installed(home: Home) -> InstalledTimer | None:
    """Return the record of the home's timer, or None if none is installed."""
    return records.read(_record_path(home), InstalledTimer)


def install(home: Home, settings: Settings, kind: str | None = None) -> list[str]:
    """Install the timer or bring it up to date, in place of one of another kind. Return lines for the user."""
    kind = _choose_kind(home, kind)
    timer_plan = plan.make(home, settings)
    previous = installed(home)
    if not (kind and KINDS[kind].is_available()):
        missing = f"{kind} is not" if kind else "none of systemd, launchd and cron is"
        raise DeskError(f"{missing} available to this user; `nightdesk schedule --output DIR` writes the files")
    if previous and previous.kind != kind and KINDS[previous.kind].is_available():
        KINDS[previous.kind].remove(timer_plan)
    copied = secrets.add_missing(home, _shell_settings())
    records.write(_record_path(home), InstalledTimer(kind=cast(KindName, kind), path=timer_plan.path))
    for path, text in KINDS[kind].files(timer_plan).items():
        files.replace(path, text.encode())
    KINDS[kind].start(timer_plan)
    warnings = [*plan.clock_change_warnings(timer_plan), *guarded_folders.warnings(settings)]
    return [*_describe(home, settings, kind, copied), *warnings]


def remove(home: Home, kind: str | None = None) -> list[str]:
    """Remove the timer, and return lines for the user. It reads no config, so it works while that is broken."""
    kind = _choose_kind(home, kind)
    if not kind:
        return ["No timer was installed."]
    previous = installed(home)
    removed = KINDS[kind].remove(plan.make(home, Settings(projects=[])))
    if previous and previous.kind == kind:
        _record_path(home).unlink()
    return [f"The {kind} timer is removed." if removed else f"No {kind} timer was installed."]


def preview(home: Home, settings: Settings, kind: str | None = None, output: Path | None = None) -> TimerPreview:
    """Return the timer's files without installing them. With `output`, write them into that folder."""
    scheduler = KINDS[_choose_kind(home, kind) or "systemd"]
    timer_plan = plan.make(home, settings)
    if output:
        timer_plan = timer_plan._replace(folder=output.absolute())
    texts = scheduler.files(timer_plan)
    if output:
        texts = {output / path.name: text for path, text in texts.items()}
        for path, text in texts.items():
            files.replace(path, text.encode())
    return TimerPreview(texts, plan.clock_change_warnings(timer_plan))


def _choose_kind(home: Home, kind: str | None) -> str | None:
    """Return the kind asked for, else the one installed, else the first that this machine has, else None."""
    if kind:
        if kind not in KINDS:
            raise BadInput(f"{kind!r} is no kind of timer; {suggest(kind, list(KINDS))}")
        return kind
    record = installed(home)
    if record:
        return record.kind
    return next((name for name, scheduler in KINDS.items() if scheduler.is_available()), None)


def _record_path(home: Home) -> Path:
    return home.timer / "installed.json"


def _shell_settings() -> dict[str, str]:
    """Return the shell's variables that a night needs too, less a setting that would be masked as a secret."""
    settings = {name: value for name, value in package_settings.variables().items() if not in_variables({name: value})}
    return proxies.owners_variables() | settings


def _describe(home: Home, settings: Settings, kind: str, copied: list[str]) -> list[str]:
    """Return lines that say what the installed timer will do, and what the user must still see to."""
    lines = [f"{kind} will start the night at {settings.night.at}."]
    if settings.notify_at:
        lines.append(f"The note will be sent at {settings.notify_at}.")
    if settings.page.url:
        when = " from the next boot" if kind == "cron" else ""
        lines.append(f"The page is served{when}, for {settings.page.url}.")
    lines.append(f"A timer does not see your shell's variables: put keys and tokens in {home.secrets}.")
    if copied:
        lines.append(f"Your proxy, certificate and package settings were copied there: {', '.join(copied)}.")
    if kind == "systemd" and not systemd.lingers():
        lines.append(f"The timer stops when you log out, unless you run `{systemd.ENABLE_LINGER_COMMAND}`.")
    if kind == "cron":
        lines.append("cron does not make up for a night that the machine sleeps through.")
    return lines
