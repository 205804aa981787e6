"""A real Dask scheduler and its workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
import time

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, pem=None):
        self.folder = folder
        self.processes = []
        self.flags = [*LOOPBACK, "--scheduler-file", folder / "scheduler.json"]
        if pem:
            self.flags += ["--protocol", "tls", "--tls-ca-file", pem, "--tls-cert", pem]

    def start(self, workers, slots=1):
        self._spawn("scheduler", "--port", "0")
        for _ in range(workers):
            self.add_worker(slots)
        self.await_workers(workers)
        self.address = json.loads((self.folder / "scheduler.json").read_text())["address"]

    def add_worker(self, slots=1):
        self._spawn("worker", "--no-nanny", "--nthreads", str(slots), "--local-directory", self.folder)

    def await_workers(self, count):
        """Until this many have ever joined."""
        log, deadline = self.folder / "log", time.monotonic() + 90
        while log.read_text().count("Registered to:") < count or not (self.folder / "scheduler.json").exists():
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _spawn(self, role, *flags):
        command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{role}", *self.flags, *flags]
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        with (self.folder / "log").open("a") as log:
            self.processes.append(subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log))
