"""The desk's side of a try on a cluster: send it, watch it, and take in what comes back."""

import logging
import math
import os
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from typing import Any

import dask
from distributed import Client, Security

from drain.child.cluster import bundles, messages, task
from drain.child.cluster.channel import ANSWER_S, Channel
from drain.child.program import ChildRequest, ChildResult
from drain.workspace.context import LostTry, Stopped, Unavailable
from drain.workspace.workspace import DeskWorkspace
from fleet import clock
from fleet.config.settings import Night
from fleet.errors import DeskError
from fleet.files import printable
from fleet.git.mirror import Mirror, borrow
from gate.model.events import Usage

PATIENCE_S = 10  # for a scheduler to answer, for it to have a worker, and for a stopped child to be reported
_TRANSFER_S = 300
_LOOK_S = 1
_POLL_S = 0.05


def run(workspace: DeskWorkspace, order: ChildRequest, left: ChildResult) -> None:
    scratch = Mirror.scratch(workspace.folder / "cluster.git", workspace.base.commit)
    borrow(scratch.path, workspace.mirror.path)
    start, bundle = bundles.of_base(scratch, workspace.base.commit)
    flight = _Flight(workspace, order)
    try:
        reply = messages.open_reply(flight.fly(messages.wrap(workspace, order, start, bundle)), workspace.log.mask)
    except DeskError:
        if flight.taker and order.allowance_usd:  # What it spent is unknown, so the budget counts all that it might.
            left.usage = Usage(charged_usd=order.allowance_usd)
        raise
    workspace.log.write(1, reply.log)
    workspace.log.end_output()
    for name in ChildResult.__struct_fields__:
        setattr(left, name, getattr(reply.left, name))
    if reply.commit:
        left.trees = (
            workspace.base.commit,
            bundles.take_work(scratch, workspace.mirror, start, reply.commit, reply.bundle),
        )
    if reply.blame == "stop" and (why := workspace.why_stop()):
        raise Stopped(why)
    if reply.trouble and reply.blame in ("project", "worker"):
        raise Unavailable(f"on the cluster, {reply.trouble}", order.hand.name if reply.blame == "worker" else None)
    if reply.trouble or not (left.trees or left.flaw):
        raise LostTry(f"on the cluster, {reply.trouble or 'no work came back'}")


class _Flight:
    """`taker` is the address of the cluster's worker that started the try."""

    def __init__(self, workspace: DeskWorkspace, order: ChildRequest) -> None:
        self.taker: str | None = None
        self._workspace = workspace
        self._name = order.hand.name
        self._night = workspace.context.settings.night
        self._longest_s = (
            clock.seconds(workspace.project.timeout) + clock.seconds(order.hand.worker.timeout) + _TRANSFER_S
        )
        self._deadline = math.inf
        self._staffed_at = math.inf

    def fly(self, parcel: bytes) -> object:
        key = f"nightdesk-{os.urandom(16).hex()}"
        try:
            with _connect(self._night) as client, closing(Channel(client, key)) as line:
                line.offer_ticket()
                future = client.submit(task.run, key, messages.VERSION, parcel, key=key, retries=0)
                try:
                    return self._watch(client, line, future)
                except BaseException:
                    with suppress(Exception):
                        line.take_ticket()
                        line.say("stop")
                    raise
        except DeskError:
            raise
        except Exception as error:  # Dask raises many kinds, and also whatever a worker raised.
            if why := self._workspace.why_stop():
                raise Stopped(why) from None
            cause = printable(self._workspace.log.mask.text(_cause(error)))[:200]
            if self.taker:
                raise LostTry(f"the cluster lost the try: {cause}") from None
            raise Unavailable(f"the cluster at {self._night.cluster} cannot be used: {cause}", self._name) from None

    def _watch(self, client: Any, line: Channel, future: Any) -> object:
        self._staffed_at, look_at = time.monotonic(), 0.0
        while not future.done():
            if why := self._workspace.why_stop():
                self._call_off(line, future, why)
            elif time.monotonic() >= look_at:
                self._look(client, line)
                look_at = time.monotonic() + _LOOK_S
            time.sleep(_POLL_S)
        self._learn_taker(line)
        if (reply := future.result(timeout=_TRANSFER_S)) is None:
            raise self._lost()
        return reply

    def _look(self, client: Any, line: Channel) -> None:
        self._learn_taker(line)
        present = client.nthreads([self.taker] if self.taker else None, callback_timeout=ANSWER_S)
        if self.taker:
            if not present or time.monotonic() > self._deadline:
                raise self._lost()
            line.say("go on")
        elif present:
            self._staffed_at = time.monotonic()
        elif time.monotonic() > self._staffed_at + PATIENCE_S:
            raise Unavailable(f"the cluster at {self._night.cluster} has no worker", self._name)

    def _learn_taker(self, line: Channel) -> None:
        if not self.taker and (taker := line.taker()):
            self.taker, self._deadline = printable(taker[:100]), time.monotonic() + self._longest_s
            self._workspace.log.say(f"on the cluster's worker {self.taker}")

    def _call_off(self, line: Channel, future: Any, why: str) -> None:
        """Returns once a child that had started has been reported, with its log and its usage."""
        if line.take_ticket():
            raise Stopped(why)
        line.say("stop")
        self._learn_taker(line)
        future.result(timeout=PATIENCE_S)

    def _lost(self) -> LostTry:
        return LostTry(f"the cluster lost its worker {self.taker or 'at the start'}")


def _cause(error: Exception) -> str:
    if isinstance(error, CancelledError):
        return "the scheduler went away, or cancelled it"
    return " ".join(str(error.__cause__ or error).split()) or type(error).__name__


@contextmanager
def _connect(night: Night) -> Iterator[Any]:
    """A connection for each try: closing it frees all that the try held on the scheduler."""
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # Their failures are told as outages.
    dask.config.set({"distributed.admin.large-graph-warning-threshold": 2 * bundles.MAX_BASE_BYTES})
    security = None
    if tls := night.cluster_tls:
        for path in filter(None, (tls.ca, tls.cert, tls.key)):
            os.close(os.open(path, os.O_RDONLY))  # The ssl module's own error names no file.
        security = Security(  # type: ignore[no-untyped-call]
            require_encryption=True, tls_ca_file=tls.ca, tls_client_cert=tls.cert, tls_client_key=tls.key
        )
    client: Any = Client(  # type: ignore[no-untyped-call]
        night.cluster, timeout=PATIENCE_S, security=security, set_as_default=False, direct_to_workers=False
    )
    try:
        yield client
    finally:
        with suppress(Exception):
            client.close(timeout=ANSWER_S)
