"""Bringing in AgentDojo's suites, and the logs of its runs."""
