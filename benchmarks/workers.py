"""Workers, half local and half remote, drain one queue; and the gate's rate: python benchmarks/workers.py"""

import argparse
import collections
import json
import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from fleet.home import Home
from gate.model.roles import Refused
from gate.storage.batch import Gate
from gate.verbs.adding import Draft
from nightdesk.api import tokens
from nightdesk.api.worker import WorkerApi
from nightdesk.server.remote import client


def make_desk(scratch, entries):
    repository, home = scratch / "site", Home(scratch / "home")
    repository.mkdir()
    (repository / "test.sh").write_text("test -f test.sh\n")
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost"]
    for words in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Start"]):
        subprocess.run(["git", *identity, *words], cwd=repository, check=True, capture_output=True)
    home.create()
    home.config.write_text(json.dumps({"projects": [str(repository)], "sandbox": "off"}))
    drafts = [
        Draft(project="site", title=f"task {number}", verify="sh test.sh", check_only=True) for number in range(entries)
    ]
    return home, [view["id"] for view in WorkerApi(home, "filer").add(drafts)]


@contextmanager
def served(home):
    command = [sys.executable, "-P", "-m", "nightdesk", "serve", "--home", home.root, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.match(r"http://[^/?]+", server.stdout.readline())[0]
        finally:
            server.terminate()


def counters(home, url, name, token):
    """A function that gives the worker its counter, a new one for each call where it is local."""
    remote = token and client.RemoteWorkerApi(client.parse_desk_url(url, plain=False), token)
    return lambda: remote or WorkerApi(home, name)


def drain(worker):
    counter, finished = counters(*worker), []
    while True:
        try:
            taken = counter().claim()
        except Refused as refusal:
            assert "nothing is ready" in str(refusal), refusal
            return finished
        finished.append(counter().finish(taken["id"], taken["token"])["id"])


def write(worker, seconds):
    counter, deadline, count = counters(*worker), time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        taken = counter().claim()
        counter().release(taken["id"], taken["token"])
        count += 2
    return count


def check(home, ids, finished):
    """From the trace: every entry was claimed once, and done once, by the worker that says it did it."""
    events = [json.loads(line) for path in sorted(home.traces.glob("*.jsonl")) for line in path.open()]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1)), "the trace has a gap"
    changes = [event for event in events if event["type"] == "entry"]
    claimed = [(event["entry"]["id"], event["entry"]["holder"]) for event in changes if event["verb"] == "claim"]
    done = [(e["entry"]["id"], e["attempt"]["worker"]) for e in changes if e["entry"]["state"] == "done"]
    assert collections.Counter(id for id, _ in done) == collections.Counter(ids), "one was lost, or done twice"
    assert sorted(claimed) == sorted(done) == sorted((id, name) for name, own in finished.items() for id in own)


def run(scratch, count, entries, seconds):
    home, ids = make_desk(scratch, entries)
    names = [f"{'remote' if number % 2 else 'local'}-{number}" for number in range(count)]
    with served(home) as url, ProcessPoolExecutor(count, multiprocessing.get_context("fork")) as pool:
        workers = [(home, url, name, name.startswith("remote") and tokens.issue(Gate(home), name)) for name in names]
        started = time.perf_counter()
        finished = dict(zip(names, pool.map(drain, workers), strict=True))
        elapsed = time.perf_counter() - started
        check(home, ids, finished)
        remotely = sum(len(own) for name, own in finished.items() if name.startswith("remote"))
        print(f"{count} workers drained {entries} entries in {elapsed:.1f} s, {remotely} of them remotely")
        print("none done twice, none lost")
        WorkerApi(home, "filer").add(
            [Draft(project="site", title="spare", verify="sh test.sh") for _ in range(entries)]
        )
        for label, some in {"local": workers[::2], "remote": workers[1::2]}.items():
            started = time.perf_counter()
            rate = sum(pool.map(write, some, [seconds] * len(some))) / (time.perf_counter() - started)
            print(
                f"{len(some)} {label} workers that claim and release among {entries} open: {rate:.0f} writes a second"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--entries", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=5, help="how long each rate is measured")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run(Path(folder), options.workers, options.entries, options.seconds)
