"""The desk's side of a try on a cluster: send it, watch it, and take in what comes back."""

import logging
import math
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from typing import Any

import dask
from distributed import Client, Security

from drain.child.cluster import bundles, messages, task
from drain.child.cluster.channel import ANSWER_S, Channel
from drain.child.cluster.messages import ClusterReply
from drain.child.program import ChildRequest, ChildResult
from drain.results.model import Case, SuiteResult
from drain.workspace.errors import LostTry, SetupFails, Stopped, Unavailable
from drain.workspace.workspace import DeskWorkspace
from fleet import clock
from fleet.config.settings import Night
from fleet.disk import remove_tree
from fleet.errors import DeskError
from fleet.files import printable
from fleet.git.mirror import Mirror
from fleet.git.mirror_store import borrow
from gate.model.events import Usage

WAIT_S = 10  # for a scheduler to answer, for it to have a worker, and for a stopped child to be reported
_TRANSFER_S = 300
_CHECK_EVERY_S = 1
_POLL_S = 0.05


def run(workspace: DeskWorkspace, commit: str, request: ChildRequest, result: ChildResult) -> None:
    """Run a child on the cluster, and fill in `result` with its work copied into the project's mirror."""
    scratch = Mirror.scratch(workspace.folder / "cluster.git", commit)
    borrow(scratch.path, workspace.mirror.path)
    start, bundle = bundles.pack_base(scratch, commit)
    call = _ClusterCall(workspace, request.named_worker.name, request.named_worker.worker.timeout)
    try:
        data = call.submit_and_wait(messages.encode_request(workspace, request, start, bundle, commit))
        reply = messages.decode_reply(data, workspace.log.mask, workspace.work_limit)
    except DeskError:
        if call.worker_address and request.allowance_usd:  # What it spent is unknown, so all that it might is charged.
            result.usage = Usage(charged_usd=request.allowance_usd)
        raise
    workspace.log.write(1, reply.log)
    workspace.log.end_output()
    for name in ChildResult.__struct_fields__:
        setattr(result, name, getattr(reply.child, name))
    if reply.commit:
        tree = bundles.take_work(
            scratch, workspace.mirror, start, reply.commit, reply.bundle, limit=workspace.work_limit
        )
        result.trees = (commit, tree)
    _raise_reported_error(workspace, request.named_worker.name, reply)
    if not result.trees and not result.why_no_work:
        raise LostTry("on the cluster, no work came back")


def run_suite(workspace: DeskWorkspace, commit: str, command: str, only: Sequence[Case] | None) -> SuiteResult:
    """Run `setup` and a command on a commit, on the cluster."""
    scratch = Mirror.scratch(workspace.folder / "cluster.git", commit)
    try:
        borrow(scratch.path, workspace.mirror.path)
        start, bundle = bundles.pack_base(scratch, commit)
    finally:
        remove_tree(scratch.path)
    request = messages.SuiteRequest(command, None if only is None else list(only))
    call = _ClusterCall(workspace, None, workspace.project.timeout)
    data = call.submit_and_wait(messages.encode_request(workspace, request, start, bundle, commit))
    reply = messages.decode_reply(data, workspace.log.mask, workspace.work_limit)
    workspace.log.write(1, reply.log)
    workspace.log.end_output()
    if reply.blame == "setup" and reply.error:
        raise SetupFails(reply.error)
    _raise_reported_error(workspace, None, reply)
    if not reply.suite:
        raise LostTry("on the cluster, no result came back")
    return reply.suite


def _raise_reported_error(workspace: DeskWorkspace, worker: str | None, reply: ClusterReply) -> None:
    why_stop = workspace.why_stop()
    if reply.blame == "stop" and why_stop:
        raise Stopped(why_stop)
    if not reply.error:
        return
    reason = f"on the cluster, {reply.error}"
    if reply.blame == "worker":
        raise Unavailable(reason, worker)
    if reply.blame == "project":
        raise Unavailable(reason)
    raise LostTry(reason)


class _ClusterCall:
    """One task on the scheduler. `worker_address` is set once a worker of the cluster has started it."""

    def __init__(self, workspace: DeskWorkspace, worker: str | None, timeout: str) -> None:
        self.worker_address: str | None = None
        self._workspace = workspace
        self._worker_name = worker
        self._night = workspace.context.settings.night
        setup_s = clock.seconds(workspace.project.timeout)
        self._longest_s = setup_s + clock.seconds(timeout) + _TRANSFER_S
        self._deadline = math.inf
        self._last_saw_a_worker = math.inf

    def submit_and_wait(self, request: bytes) -> object:
        """Return whatever the task returned. Every failure is raised as Stopped, LostTry or Unavailable."""
        key = f"nightdesk-{os.urandom(16).hex()}"
        try:
            with _connect(self._night) as client, closing(Channel(client, key)) as channel:
                channel.offer_ticket()
                future = client.submit(task.run, key, messages.VERSION, request, key=key, retries=0)
                try:
                    return self._wait(client, channel, future)
                except BaseException:
                    with suppress(Exception):
                        channel.take_ticket()
                        channel.send("stop")
                    raise
        except DeskError:
            raise
        except Exception as error:  # Dask raises many kinds, and also whatever a worker raised.
            raise self._translate(error) from None

    def _translate(self, error: Exception) -> DeskError:
        why_stop = self._workspace.why_stop()
        if why_stop:
            return Stopped(why_stop)
        cause = printable(self._workspace.log.mask.text(_cause(error)))[:200]
        if "No module named" in cause:
            cause += "; install this version of nightdesk on its scheduler and its workers"
        if self.worker_address:
            return LostTry(f"the cluster lost the try: {cause}")
        return Unavailable(f"the cluster at {self._night.cluster} cannot be used: {cause}", self._worker_name)

    def _wait(self, client: Any, channel: Channel, future: Any) -> object:
        self._last_saw_a_worker = time.monotonic()
        next_check = 0.0
        while not future.done():
            why_stop = self._workspace.why_stop()
            if why_stop:
                self._cancel(channel, future, why_stop)
            elif time.monotonic() >= next_check:
                self._check_worker(client, channel)
                next_check = time.monotonic() + _CHECK_EVERY_S
            time.sleep(_POLL_S)
        self._read_worker_address(channel)
        reply = future.result(timeout=_TRANSFER_S)
        if reply is None:
            raise self._worker_lost()
        return reply

    def _check_worker(self, client: Any, channel: Channel) -> None:
        """Tell the try's worker to go on. Raises if it has gone, or if the cluster has had none for too long."""
        self._read_worker_address(channel)
        asked = [self.worker_address] if self.worker_address else None
        present = client.nthreads(asked, callback_timeout=ANSWER_S)
        if self.worker_address:
            if not present or time.monotonic() > self._deadline:
                raise self._worker_lost()
            channel.send("go on")
        elif present:
            self._last_saw_a_worker = time.monotonic()
        elif time.monotonic() > self._last_saw_a_worker + WAIT_S:
            raise Unavailable(f"the cluster at {self._night.cluster} has no worker", self._worker_name)

    def _read_worker_address(self, channel: Channel) -> None:
        address = None if self.worker_address else channel.announced_worker()
        if address:
            self.worker_address = printable(address[:100])
            self._deadline = time.monotonic() + self._longest_s
            self._workspace.log.say(f"on the cluster's worker {self.worker_address}")

    def _cancel(self, channel: Channel, future: Any, why: str) -> None:
        """Withdraw a try that has not started. Otherwise stop its child, and wait for its log and its usage."""
        if channel.take_ticket():
            raise Stopped(why)
        channel.send("stop")
        self._read_worker_address(channel)
        future.result(timeout=WAIT_S)

    def _worker_lost(self) -> LostTry:
        return LostTry(f"the cluster lost its worker {self.worker_address or 'at the start'}")


def _cause(error: Exception) -> str:
    if isinstance(error, CancelledError):
        return "the scheduler went away, or cancelled it"
    return " ".join(str(error.__cause__ or error).split()) or type(error).__name__


@contextmanager
def _connect(night: Night) -> Iterator[Any]:
    """Connect to the scheduler for one try. Closing the connection frees all that the try held there."""
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # Their failures are reported as outages.
    dask.config.set({"distributed.admin.large-graph-warning-threshold": 2 * bundles.MAX_BASE_BYTES})
    client: Any = Client(  # type: ignore[no-untyped-call]
        night.cluster, timeout=WAIT_S, security=_security(night), set_as_default=False, direct_to_workers=False
    )
    try:
        yield client
    finally:
        with suppress(Exception):
            client.close(timeout=ANSWER_S)


def _security(night: Night) -> Security | None:
    tls = night.cluster_tls
    if not tls:
        return None
    for path in (tls.ca, tls.cert, tls.key):
        if path:
            os.close(os.open(path, os.O_RDONLY))  # Fail here, since the ssl module's own error names no file.
    return Security(  # type: ignore[no-untyped-call]
        require_encryption=True, tls_ca_file=tls.ca, tls_client_cert=tls.cert, tls_client_key=tls.key
    )
