"""Real coding agents, which run in a jail with their own shell and file tools, behind the gate."""
