"""The `mcp` command."""

from importlib.util import find_spec

from fleet.errors import DeskError
from nightdesk.api.worker import WorkerApi
from nightdesk.cli.common import command, current_home
from nightdesk.cli.workers import name_option, named_worker_api
from nightdesk.server.remote import NEEDS_SDK


@command("mcp")
@name_option
def mcp(name: str | None) -> None:
    """Offer a worker's verbs to a coding agent, as MCP tools on stdio."""
    if not find_spec("mcp"):
        raise DeskError(NEEDS_SDK)
    # These need the MCP SDK, which is an extra.
    from nightdesk.server.remote import calls, tools
    from nightdesk.server.remote.client import AnyWorkerApi

    home = current_home()
    api = named_worker_api(name)

    def make_api() -> AnyWorkerApi:
        """A local API reads the config once, so each call gets a new one and sees the owner's edits."""
        return WorkerApi(home, api.actor) if isinstance(api, WorkerApi) else api

    tools.serve_stdio(tools.build_server(calls.STDIO_TOOLS, make_api, home))
