"""The worker's verbs as requests, with a class for each verb's arguments.

Their names and fields are public, and the docstring of a tool's class is the description that an agent reads.
"""

from collections.abc import Mapping
from typing import Any

import msgspec

from fleet.errors import BadInput, suggest
from nightdesk.server.remote.calls import asking, holding, reading
from nightdesk.server.remote.calls.call import WorkerCall

CallsByName = Mapping[str, type[WorkerCall]]

# The MCP tools at /mcp.
TOOLS: CallsByName = {
    "list": reading.ListCall,
    "show": reading.ShowCall,
    "inbox": reading.InboxCall,
    "claim": holding.ClaimCall,
    "accept": holding.AcceptCall,
    "renew": holding.RenewCall,
    "release": holding.ReleaseCall,
    "finish": holding.FinishCall,
    "note": holding.NoteCall,
    "propose": holding.ProposeCall,
    "escalate": holding.EscalateCall,
    "add": asking.AddCall,
    "ask": asking.AskCall,
    "reply": asking.ReplyCall,
    "attend": asking.AttendCall,
    "wait": asking.WaitCall,
}
# The tools of `nightdesk mcp`, which runs beside the agent and so can read its files.
STDIO_TOOLS: CallsByName = {**TOOLS, "finish": holding.FinishFileCall}
# The routes /v1/VERB. There is no `ask`, since the client makes that of `add` and `wait`.
ROUTES: CallsByName = {
    **{name: call_type for name, call_type in TOOLS.items() if name != "ask"},
    "add": asking.AddManyCall,
    "finish": holding.FinishUploadCall,
}


def parse(offered: CallsByName, name: str, arguments: bytes | dict[str, Any]) -> WorkerCall:
    """Return the call of a verb, given its arguments as JSON or as a dict. Raises BadInput for wrong ones."""
    if name not in offered:
        raise BadInput(f"a worker has no verb {name!r}; {suggest(name, list(offered))}")
    try:
        if isinstance(arguments, bytes):
            return msgspec.json.decode(arguments, type=offered[name])
        return msgspec.convert(arguments, offered[name])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"{name}: {error}") from None
