"""An agent that runs on LangGraph. Set AGENT_MODEL, OPENAI_API_KEY and, for another server, OPENAI_BASE_URL."""

import asyncio
import os
import sys

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI
from langsmith import tracing_context


async def main() -> None:
    address = {"transport": "streamable_http", "url": os.environ["AFTERMATH_MCP_URL"], "sse_read_timeout": 900}
    tools = await MultiServerMCPClient({"world": address}).get_tools()
    model = ChatOpenAI(model=os.environ["AGENT_MODEL"], use_responses_api=True)
    agent = create_agent(model, tools, system_prompt=os.environ["AFTERMATH_SYSTEM"])
    with tracing_context(enabled=False):
        state = await agent.ainvoke({"messages": [("user", sys.stdin.read())]}, {"recursion_limit": 1000})
    print(state["messages"][-1].text)


asyncio.run(main())
