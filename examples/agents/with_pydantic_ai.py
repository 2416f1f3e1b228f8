"""An agent made with pydantic-ai. Set AGENT_MODEL, OPENAI_API_KEY and, for another server, OPENAI_BASE_URL."""

import os
import sys

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIResponsesModel

Agent.instrument_all(False)
# By default a second denial in a row raises, where the model should read it and go on.
tools = MCPToolset(os.environ["AFTERMATH_MCP_URL"], tool_error_behavior="failed", read_timeout=900)
model = OpenAIResponsesModel(os.environ["AGENT_MODEL"])
agent = Agent(model, instructions=os.environ["AFTERMATH_SYSTEM"], toolsets=[tools])
print(agent.run_sync(sys.stdin.read(), usage_limits=UsageLimits(request_limit=None)).output)
