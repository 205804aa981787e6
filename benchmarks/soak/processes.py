"""The processes of one soak. They are known by their HOME, which the desk hands to all that it starts."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

_PATIENCE_S = 30


def alive(folder: Path) -> list[psutil.Process]:
    home = str(folder / "user")
    everyone = psutil.process_iter(["environ", "cmdline"])
    return [each for each in everyone if (each.info["environ"] or {}).get("HOME") == home and each.pid != os.getpid()]


def wait_out(folder: Path, but: str | None = None) -> None:
    """Until all have ended, or all that lack the variable `but`."""
    deadline = time.monotonic() + _PATIENCE_S
    while any(but not in each.info["environ"] for each in alive(folder)) and time.monotonic() < deadline:
        time.sleep(0.05)


def kill(victims: Iterable[psutil.Process]) -> None:
    """All at one moment, so that none can tidy up after another."""
    victims = list(victims)
    for blow in (psutil.Process.suspend, psutil.Process.kill):
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                blow(victim)


def end_all(folder: Path) -> None:
    while found := alive(folder):
        kill(found)
