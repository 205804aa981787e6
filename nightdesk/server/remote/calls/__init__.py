"""The worker's verbs as requests. Names and fields are public, and a docstring is what an agent reads of its tool."""

from collections.abc import Mapping
from typing import Any

import msgspec

from fleet.errors import BadInput, suggest
from nightdesk.server.remote.calls.asking import Add, AddMany, Ask, Attend, Await, Reply
from nightdesk.server.remote.calls.call import Call
from nightdesk.server.remote.calls.holding import (
    Accept,
    Claim,
    Escalate,
    Finish,
    FinishFile,
    FinishUpload,
    Note,
    Propose,
    Release,
    Renew,
)
from nightdesk.server.remote.calls.reading import Inbox, List, Show

Calls = Mapping[str, type[Call]]

_PLAIN = (List, Show, Inbox, Claim, Accept, Renew, Release, Finish, Note, Propose, Escalate, Add, Ask, Reply, Attend)
TOOLS: Calls = {call.__name__.lower(): call for call in _PLAIN} | {"wait": Await}
STDIO_TOOLS: Calls = {**TOOLS, "finish": FinishFile}
ROUTES: Calls = {name: call for name, call in TOOLS.items() if name != "ask"} | {"add": AddMany, "finish": FinishUpload}


def read(calls: Calls, name: str, arguments: bytes | dict[str, Any]) -> Call:
    if name not in calls:
        raise BadInput(f"a worker has no verb {name!r}; {suggest(name, list(calls))}")
    try:
        if isinstance(arguments, bytes):
            return msgspec.json.decode(arguments, type=calls[name])
        return msgspec.convert(arguments, calls[name])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"{name}: {error}") from None
