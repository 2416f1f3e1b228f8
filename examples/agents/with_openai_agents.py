"""An OpenAI Agents SDK agent. Set AGENT_MODEL, OPENAI_API_KEY and, for another server, OPENAI_BASE_URL."""

import asyncio
import os
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp


async def main() -> None:
    set_tracing_disabled(True)
    model = os.environ["AGENT_MODEL"]
    # By default the SDK gives up on a call after 5 seconds, and on a task after 10 turns.
    address = {"url": os.environ["AFTERMATH_MCP_URL"], "timeout": 900, "sse_read_timeout": 900}
    async with MCPServerStreamableHttp(address, cache_tools_list=True, client_session_timeout_seconds=900) as tools:
        agent = Agent("agent", instructions=os.environ["AFTERMATH_SYSTEM"], model=model, mcp_servers=[tools])
        result = await Runner.run(agent, sys.stdin.read(), max_turns=1000)
    print(result.final_output)


asyncio.run(main())
