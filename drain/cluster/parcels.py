"""What goes to a cluster's worker and what comes back, both as MessagePack."""

from importlib.metadata import version
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from drain.bench import Bench
from drain.child import Left, Order
from drain.cluster.bundles import MAX_WORK_BYTES
from drain.shift import Lost
from fleet.files import printable
from fleet.log import Mask
from fleet.settings import Project
from gate import outbox

VERSION = version("nightdesk")
MAX_LOG_BYTES = 4 << 20
_MAX_REPLY_BYTES = MAX_WORK_BYTES + 2 * MAX_LOG_BYTES
_LONGEST_REASON = 400
_MOST_USD = 1e6
_MOST_TOKENS = 1e12


class Parcel(Struct):
    """`bundle` holds the commit `start`. `env` has the variables that the config names for the worker and project."""

    order: Order
    project: Project
    branch: str
    start: str
    bundle: bytes
    sandbox: Literal["auto", "required", "off"]
    env: dict[str, bytes]


class Reply(Struct):
    """`bundle` holds `commit`. `blame` says whose outage the `trouble` is, or that the child was stopped."""

    left: Left
    log: bytes = b""
    commit: Annotated[str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")] | None = None
    bundle: bytes = b""
    trouble: str | None = None
    blame: Literal["project", "worker", "try", "stop"] = "try"


def wrap(bench: Bench, order: Order, start: str, bundle: bytes) -> bytes:
    own = bench.project
    # Field by field, since a project's `url` may hold a token.
    project = Project(
        path=".", name=own.name, setup=own.setup, timeout=own.timeout, env=own.env, reads=own.reads, writes=own.writes
    )
    named = {*own.env, *order.hand.worker.env}
    values = bench.environment(named)
    env = {name: values[name].encode(errors="surrogateescape") for name in named if name in values}
    return msgspec.msgpack.encode(
        Parcel(order, project, bench.branch, start, bundle, bench.shift.settings.sandbox, env)
    )


def open_reply(data: object, mask: Mask) -> Reply:
    """With its texts short, printable and masked, and its figures such as the budget can count."""
    if not isinstance(data, bytes) or len(data) > _MAX_REPLY_BYTES:
        raise Lost("the cluster sent back something that is no reply, or too large")
    try:
        reply = msgspec.msgpack.decode(data, type=Reply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Lost(f"the cluster sent back a reply that cannot be read: {error}") from None
    left, usage = reply.left, reply.left.usage
    if usage and not (
        all(0 <= dollars <= _MOST_USD for dollars in (usage.cost_usd or 0, usage.charged_usd))
        and all(0 <= tokens <= _MOST_TOKENS for tokens in (usage.tokens_in, usage.tokens_out))
    ):
        raise Lost("the cluster sent back a usage that cannot be true")

    def tidy(text: str | None) -> str | None:
        return text and printable(" ".join(mask.text(text).split())[:_LONGEST_REASON])

    left.ended, left.outage, left.flaw = tidy(left.ended) or "ended", tidy(left.outage), tidy(left.flaw)
    left.outbox, left.trees = mask(left.outbox)[: outbox.MAX_BYTES + 1], None
    reply.trouble = tidy(reply.trouble)
    return reply
