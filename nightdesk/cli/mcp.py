"""`mcp`."""

from importlib.util import find_spec

from fleet.errors import DeskError
from nightdesk.api.worker import WorkerApi
from nightdesk.cli.common import command, current_home
from nightdesk.cli.workers import counter_for, name_option
from nightdesk.server.remote import NEEDS_SDK


@command("mcp")
@name_option
def mcp(name: str | None) -> None:
    """Offer a worker's verbs to a coding agent, as MCP tools on stdio."""
    if not find_spec("mcp"):
        raise DeskError(NEEDS_SDK)
    from nightdesk.server.remote import calls, tools

    home, first = current_home(), counter_for(name)
    counter = (lambda: WorkerApi(home, first.name)) if isinstance(first, WorkerApi) else (lambda: first)
    tools.serve_stdio(tools.build(calls.STDIO_TOOLS, counter, home))
