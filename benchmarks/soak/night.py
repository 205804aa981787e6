"""Running one night as a real process, in the weather that was drawn for it."""

import json
import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.soak import processes
from benchmarks.soak.weather import Blow, Weather
from benchmarks.soak.world import Run, World

_LONGEST_S = 900


class Nights:
    def __init__(self, world: World) -> None:
        self._world = world
        self._seconds = [5.0]

    def run(self, weather: Weather) -> Run:
        world, out, err = self._world, self._world.folder / "stdout", self._world.folder / "stderr"
        before, heard = world.look(), len(world.phone.notes)
        world.stage.cast(world.cases.values())
        world.wire.set(weather.forge_lasts, loses_request=weather.loses_request)
        with out.open("w") as stdout, err.open("w") as stderr:
            night = subprocess.Popen(world.desk.command("night", "--json"), stdout=stdout, stderr=stderr)
            blow = self._watch(night, weather)
        if blow:  # git runs on after a killed night, and a child takes a moment to be ended.
            processes.wait_out(world.folder, but="NIGHTDESK_TRY")
        hosted = {name for name, each in world.repositories.items() if each.hosted and world.wire.was_cut}
        world.wire.set()
        run = Run(
            number=len(world.runs),
            night=world.desk.now.date().isoformat(),
            before=before,
            after=world.look(),
            status=night.returncode,
            blow=blow,
            begun=err.stat().st_size > 0,
            told=json.loads(text) if (text := out.read_text()).endswith("\n") else None,
            delivered=world.phone.notes[heard:],
            children=world.stage.children(),
            unreached=hosted,
            dark=set() if weather.forge_lasts else hosted,
        )
        world.desk.heard += [text, err.read_text(), *run.delivered]
        world.runs.append(run)
        return run

    def _watch(self, night: "subprocess.Popen[bytes]", weather: Weather) -> Blow | None:
        """Wait for its end, and return the blow, if that fell in time."""
        started, traced = time.monotonic(), _trace_end(self._world.desk.home)
        while night.poll() is None:
            if (seconds := time.monotonic() - started) > _LONGEST_S:
                raise TimeoutError(f"a night has not ended in {_LONGEST_S} s")
            if weather.blow and self._is_due(weather, seconds, traced):
                self._strike(night, weather.blow)
                night.wait(_LONGEST_S)
                return weather.blow
            self._world.wire.requested.wait(0.02) if weather.blow and weather.cue == "request" else time.sleep(0.05)
        self._seconds.append(time.monotonic() - started)
        return None

    def _is_due(self, weather: Weather, seconds: float, traced: bytes) -> bool:
        if weather.cue == "child":
            return len(self._world.stage.children()) > weather.share * 2
        if weather.cue == "request":
            return self._world.wire.requested.is_set()
        if weather.cue == "closing":
            return (last := _trace_end(self._world.desk.home)) != traced and b'"night_closed"' in last
        return seconds > weather.share * statistics.median(self._seconds[-5:])

    def _strike(self, night: "subprocess.Popen[bytes]", blow: Blow) -> None:
        if blow == "term":
            night.terminate()
        elif blow == "kill":
            night.kill()
        else:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(night.pid)
                process.suspend()
                processes.kill([process, *process.children(recursive=blow == "power")])


def _trace_end(home: Path) -> bytes:
    """Only to aim a blow. Nothing is judged by the trace."""
    return b"".join(line for path in sorted(home.glob("traces/*"))[-1:] for line in path.read_bytes().splitlines()[-1:])
