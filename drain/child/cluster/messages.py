"""What goes to a cluster's worker and what comes back, both as MessagePack."""

from importlib.metadata import version
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from drain.child.cluster.bundles import MAX_WORK_BYTES
from drain.child.program import ChildRequest, ChildResult
from drain.workspace.context import LostTry
from drain.workspace.workspace import DeskWorkspace
from fleet.config.settings import Project
from fleet.files import printable
from fleet.process.log import Mask
from gate.verbs import outbox

VERSION = version("nightdesk")
MAX_LOG_BYTES = 4 << 20
_MAX_REPLY_BYTES = MAX_WORK_BYTES + 2 * MAX_LOG_BYTES
_LONGEST_REASON = 400
_MOST_USD = 1e6
_MOST_TOKENS = 1e12


class ClusterRequest(Struct):
    """`bundle` holds the commit `start`. `env` has the variables that the config names for the worker and project."""

    order: ChildRequest
    project: Project
    branch: str
    start: str
    bundle: bytes
    sandbox: Literal["auto", "required", "off"]
    env: dict[str, bytes]


class ClusterReply(Struct):
    """`bundle` holds `commit`. `blame` says whose outage the `trouble` is, or that the child was stopped."""

    left: ChildResult
    log: bytes = b""
    commit: Annotated[str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")] | None = None
    bundle: bytes = b""
    trouble: str | None = None
    blame: Literal["project", "worker", "try", "stop"] = "try"


def wrap(workspace: DeskWorkspace, order: ChildRequest, start: str, bundle: bytes) -> bytes:
    own = workspace.project
    # Field by field, since a project's `url` may hold a token.
    project = Project(
        path=".", name=own.name, setup=own.setup, timeout=own.timeout, env=own.env, reads=own.reads, writes=own.writes
    )
    named = {*own.env, *order.hand.worker.env}
    values = workspace.environment(named)
    env = {name: values[name].encode(errors="surrogateescape") for name in named if name in values}
    return msgspec.msgpack.encode(
        ClusterRequest(order, project, workspace.branch, start, bundle, workspace.context.settings.sandbox, env)
    )


def open_reply(data: object, mask: Mask) -> ClusterReply:
    """With its texts short, printable and masked, and its figures such as the budget can count."""
    if not isinstance(data, bytes) or len(data) > _MAX_REPLY_BYTES:
        raise LostTry("the cluster sent back something that is no reply, or too large")
    try:
        reply = msgspec.msgpack.decode(data, type=ClusterReply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise LostTry(f"the cluster sent back a reply that cannot be read: {error}") from None
    left, usage = reply.left, reply.left.usage
    if usage and not (
        all(0 <= dollars <= _MOST_USD for dollars in (usage.cost_usd or 0, usage.charged_usd))
        and all(0 <= tokens <= _MOST_TOKENS for tokens in (usage.tokens_in, usage.tokens_out))
    ):
        raise LostTry("the cluster sent back a usage that cannot be true")

    def tidy(text: str | None) -> str | None:
        return text and printable(" ".join(mask.text(text).split())[:_LONGEST_REASON])

    left.ended, left.outage, left.flaw = tidy(left.ended) or "ended", tidy(left.outage), tidy(left.flaw)
    left.outbox, left.trees = mask(left.outbox)[: outbox.MAX_BYTES + 1], None
    reply.trouble = tidy(reply.trouble)
    return reply
