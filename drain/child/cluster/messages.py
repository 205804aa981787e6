"""What goes to a cluster's worker and what comes back, both as MessagePack."""

from importlib.metadata import version
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from drain.child.cluster import checkouts
from drain.child.program import ChildRequest, ChildResult
from drain.results.model import Case, SuiteResult
from drain.results.run import masked_report
from drain.workspace.errors import LostTry
from drain.workspace.workspace import DeskWorkspace
from fleet.config.settings import Project
from fleet.files import printable
from fleet.git.work_size import WorkLimit
from fleet.secrets.mask import Mask
from gate.model.events import Usage
from gate.verbs import outbox

VERSION = version("nightdesk")
MAX_LOG_BYTES = 4 << 20
_LONGEST_REASON = 400
_MOST_USD = 1e6
_MOST_TOKENS = 1e12


class SuiteRequest(Struct):
    """A command whose tests' results are wanted. With `only`, no other test needs to run."""

    command: str
    only: list[Case] | None


class ClusterRequest(Struct):
    """All that a cluster's worker needs to run one child, or else one suite."""

    child: ChildRequest | None
    suite: SuiteRequest | None
    project: Project
    branch: str
    start: str
    bundle: bytes  # holds the commit `start`
    sandbox: Literal["auto", "required", "off"]
    env: dict[str, bytes]  # the variables that the config names for the worker and the project
    checkout: checkouts.CheckoutDetails


class ClusterReply(Struct):
    """What a cluster's worker sends back. `blame` says whose outage the `error` is, or that the child was stopped."""

    child: ChildResult
    log: bytes = b""
    commit: Annotated[str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")] | None = None
    bundle: bytes = b""  # holds `commit`
    error: str | None = None
    blame: Literal["project", "worker", "try", "stop", "setup"] = "try"
    suite: SuiteResult | None = None


def encode_request(
    workspace: DeskWorkspace, job: ChildRequest | SuiteRequest, start: str, bundle: bytes, commit: str | None = None
) -> bytes:
    """Encode a request. `start` has no history, and stands for `commit`, which by default is the base."""
    child = job if isinstance(job, ChildRequest) else None
    own = workspace.project
    # It is copied field by field, since a project's `url` may hold a token.
    project = Project(
        path=".",
        name=own.name,
        setup=own.setup,
        results=own.results,
        timeout=own.timeout,
        env=own.env,
        reads=own.reads,
        writes=own.writes,
        ports=own.ports,
        limits=own.limits,
    )
    named = {*own.env, *(child.named_worker.worker.env if child else ())}
    values = workspace.environment(named)
    request = ClusterRequest(
        child=child,
        suite=job if isinstance(job, SuiteRequest) else None,
        project=project,
        branch=workspace.branch,
        start=start,
        bundle=bundle,
        sandbox=workspace.context.settings.sandbox,
        env={name: values[name].encode(errors="surrogateescape") for name in named if name in values},
        checkout=checkouts.describe(workspace, commit or workspace.base.commit),
    )
    return msgspec.msgpack.encode(request)


def decode_reply(data: object, mask: Mask, limit: WorkLimit) -> ClusterReply:
    """Decode an untrusted reply: its texts are made short, printable and masked, and its usage is checked."""
    if not isinstance(data, bytes) or len(data) > limit.packed_bytes + 2 * MAX_LOG_BYTES:
        raise LostTry("the cluster sent back something that is no reply, or too large")
    try:
        reply = msgspec.msgpack.decode(data, type=ClusterReply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise LostTry(f"the cluster sent back a reply that cannot be read: {error}") from None
    child = reply.child
    if child.usage and not _is_plausible(child.usage):
        raise LostTry("the cluster sent back a usage that cannot be true")
    child.ended = _safe_line(child.ended, mask) or "ended"
    child.outage = _safe_line(child.outage, mask)
    child.why_no_work = _safe_line(child.why_no_work, mask)
    child.outbox = outbox.mask_outbox(child.outbox, mask)[: outbox.MAX_BYTES + 1]
    child.trees = None  # They name objects of the other machine. The work comes in the bundle.
    reply.error = _safe_line(reply.error, mask)
    if reply.suite:
        ended = reply.suite.ended._replace(tail=mask.text(reply.suite.ended.tail))
        reply.suite = SuiteResult(ended, [masked_report(report, mask) for report in reply.suite.reports])
    return reply


def _is_plausible(usage: Usage) -> bool:
    dollars_fit = all(0 <= dollars <= _MOST_USD for dollars in (usage.cost_usd or 0, usage.charged_usd))
    tokens_fit = all(0 <= tokens <= _MOST_TOKENS for tokens in (usage.tokens_in, usage.tokens_out))
    return dollars_fit and tokens_fit


def _safe_line(text: str | None, mask: Mask) -> str | None:
    if not text:
        return None
    one_line = " ".join(mask.text(text).split())
    return printable(one_line[:_LONGEST_REASON])
