"""The mediator that asks a coding agent's own `PreToolUse` hook."""
