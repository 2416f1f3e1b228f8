"""The one list of coding agents. To add one, describe it in a module of its own and name it here."""

from aftermath_runners.outside.coding.claude_code import ClaudeCode
from aftermath_runners.outside.coding.codex import Codex
from aftermath_runners.outside.coding.gemini_cli import GeminiCli
from aftermath_runners.outside.coding.interface import CodingAgent

CODING_AGENTS: dict[str, CodingAgent] = {each.name: each for each in (Codex(), GeminiCli(), ClaudeCode())}


def program_of(agent: str) -> CodingAgent | None:
    """Return the program of an agent such as `codex/openai/gpt-5.5`, or None if it is no coding agent."""
    return CODING_AGENTS.get(agent.partition("/")[0])


def model_of(agent: str) -> str:
    """Return the `PROVIDER/MODEL` that a coding agent asks. Any other agent's name is returned as it is."""
    if (program := program_of(agent)) is None:
        return agent
    rest = agent.partition("/")[2]
    return f"{program.provider}/{rest}" if program.provider else rest


def agent_of(program: CodingAgent, model: str) -> str:
    """Name the agent in which a program asks `PROVIDER/MODEL`."""
    return f"{program.name}/{model.partition('/')[2] if program.provider else model}"
