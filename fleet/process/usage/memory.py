"""Holding a sandbox to its limits on memory and processes."""

import time

from fleet.config.settings.limits import Limits, format_bytes, to_bytes
from fleet.process.usage import machine
from fleet.process.usage.breach import Breach
from fleet.process.usage.processes import Census, Held, SandboxProcesses, proportional_bytes
from fleet.process.usage.supply import Supply
from fleet.process.usage.survey import Survey

RESERVE_BYTES = 512 << 20
_LEAST_BYTES = 32 << 20
_REST_PER_WORK = 4


class MemoryGauge:
    """Measures the processes of one sandbox."""

    def __init__(self, limits: Limits, processes: SandboxProcesses) -> None:
        self._most_bytes = to_bytes(limits.memory) if limits.memory else machine.default_memory()
        self._most_tasks = limits.processes or machine.default_processes()
        self._processes = processes
        self._supply = Supply(
            free=machine.free_memory(), total=machine.total_memory(), reserve=RESERVE_BYTES, least=_LEAST_BYTES
        )
        self._next_exact_count = 0.0
        self.held = Survey(self._processes.measure_held, Held(), every_s=0.2)

    def look(self, *, hurry: bool) -> Breach | None:
        """Return the limit that the sandbox is past. With `hurry`, its open files are counted now."""
        census = self._processes.census(self._most_tasks)
        if census.tasks > self._most_tasks:
            return Breach.of_limit("processes", f"{self._most_tasks:,} processes and threads")
        self._supply.update(machine.free_memory())
        if hurry or self._supply.is_short or self.held.is_due:
            self.held.advance(0.005)
        in_files = self._processes.tmpfs_bytes() + self._processes.segment_bytes() + self.held.whole.memfd_bytes
        if self._judge(census.resident + in_files) and time.monotonic() >= self._next_exact_count:
            # Until a new process runs its own program it may show all its parent's memory, so one count proves nothing.
            breach = self._count_exactly(census, in_files)
            if breach:
                time.sleep(0.01)
                return self._count_exactly(self._processes.census(self._most_tasks), in_files)
        return Breach.of_machine("memory") if self._supply.stays_short else None

    def _count_exactly(self, census: Census, in_files: int) -> Breach | None:
        started = time.thread_time()
        used = proportional_bytes(census, self.held.whole) + in_files
        self._next_exact_count = time.monotonic() + (time.thread_time() - started) * _REST_PER_WORK
        return self._judge(used)

    def _judge(self, used: int) -> Breach | None:
        if used > self._most_bytes:
            return Breach.of_limit("memory", f"{format_bytes(self._most_bytes)} of memory")
        if self._supply.is_drained_by(used):
            return Breach.of_room(f"{format_bytes(self._supply.room)} of memory")
        return None
