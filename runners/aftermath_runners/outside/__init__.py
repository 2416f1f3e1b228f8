"""Outside agents: programs and services that run their own loop, and reach a world over MCP."""
