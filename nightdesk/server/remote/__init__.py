"""How workers reach a desk other than by its commands: MCP, and the remote gate with its client."""

NEEDS_SDK = "MCP needs the extra nightdesk[mcp]: in nightdesk's clone, run `pipx install --force '.[mcp]'`"
MAX_BUNDLE = 32 << 20  # bytes
LONGEST_WAIT_S = 50  # for one call, since MCP clients and proxies commonly give up at 60
