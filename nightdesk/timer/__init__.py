"""The timer that starts the night. A kind of timer is one module, and one line in KINDS."""

from pathlib import Path
from typing import Literal, Protocol, cast

from fleet import files
from fleet.config import secrets
from fleet.config.settings import Settings
from fleet.errors import BadInput, DeskError, suggest
from fleet.home import Home
from nightdesk.runtime import records
from nightdesk.timer import cron, launchd, plan, systemd
from nightdesk.timer.plan import TimerPlan

KindName = Literal["systemd", "launchd", "cron"]


class Kind(Protocol):
    def is_here(self) -> bool: ...

    def files(self, plan: TimerPlan) -> dict[Path, str]: ...

    def start(self, plan: TimerPlan) -> None:
        """Once the files are written. Jobs that the plan no longer has are taken away."""

    def remove(self, plan: TimerPlan) -> bool:
        """Whether there was anything to remove."""

    def is_on(self, plan: TimerPlan) -> bool: ...


KINDS: dict[str, Kind] = {"systemd": systemd, "launchd": launchd, "cron": cron}


class Installed(records.JsonRecord, kw_only=True):
    """`path` is the PATH that the jobs were given."""

    kind: KindName
    path: str


def installed(home: Home) -> Installed | None:
    return records.read(_record(home), Installed)


def choose(home: Home, kind: str | None) -> str | None:
    """The kind asked for, else the one installed, else the first that this machine has."""
    if kind and kind not in KINDS:
        raise BadInput(f"{kind!r} is no kind of timer; {suggest(kind, list(KINDS))}")
    if not kind and (record := installed(home)):
        return record.kind
    return kind or next((name for name, each in KINDS.items() if each.is_here()), None)


def install(home: Home, settings: Settings, kind: str | None = None) -> list[str]:
    """Install the timer or bring it up to date, in place of one of another kind. Returns lines for the user."""
    kind, wanted, before = choose(home, kind), plan.make(home, settings), installed(home)
    if not (kind and KINDS[kind].is_here()):
        missing = f"{kind} is not" if kind else "none of systemd, launchd and cron is"
        raise DeskError(f"{missing} available to this user; `nightdesk schedule --output DIR` writes the files")
    if before and before.kind != kind and KINDS[before.kind].is_here():
        KINDS[before.kind].remove(wanted)
    secrets.create(home)
    records.write(_record(home), Installed(kind=cast(KindName, kind), path=wanted.path))
    for path, text in KINDS[kind].files(wanted).items():
        files.replace(path, text.encode())
    KINDS[kind].start(wanted)
    return [*_describe(home, settings, kind), *plan.gaps(wanted)]


def remove(home: Home, kind: str | None = None) -> list[str]:
    """It needs no config, so that a timer can be stopped while that is broken."""
    kind, before = choose(home, kind), installed(home)
    removed = kind and KINDS[kind].remove(plan.make(home, Settings(projects=[])))
    if before and before.kind == kind:
        _record(home).unlink()
    return [f"The {kind} timer is removed." if removed else f"No {f'{kind} ' if kind else ''}timer was installed."]


def _record(home: Home) -> Path:
    return home.timer / "installed.json"


def _describe(home: Home, settings: Settings, kind: str) -> list[str]:
    lines = [f"{kind} will start the night at {settings.night.at}."]
    if settings.notify_at:
        lines.append(f"The note will be sent at {settings.notify_at}.")
    if settings.page.url:
        lines.append(f"The page is served{' from the next boot' if kind == 'cron' else ''}, for {settings.page.url}.")
    lines.append(f"A timer does not see your shell's variables: put keys and tokens in {home.secrets}.")
    if kind == "systemd" and not systemd.lingers():
        lines.append(f"The timer stops when you log out, unless you run `{systemd.LINGER}`.")
    if kind == "cron":
        lines.append("cron does not make up for a night that the machine sleeps through.")
    return lines
