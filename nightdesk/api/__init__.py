"""What the command line, the page, the remote routes and MCP all call."""
