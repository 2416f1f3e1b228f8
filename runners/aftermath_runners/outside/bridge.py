"""An MCP server on standard input and output that passes everything on to an episode's URL."""

from typing import Any

import mcp_types as types
from mcp import Client
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


async def bridge(url: str) -> None:
    """Serve until standard input ends."""
    async with Client(url) as episode:

        async def list_tools(context: Any, params: object) -> types.ListToolsResult:
            return types.ListToolsResult(tools=(await episode.list_tools()).tools)

        async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
            result = await episode.call_tool(params.name, params.arguments)
            return types.CallToolResult(content=result.content, is_error=result.is_error)

        server = Server("aftermath", on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
