"""The kinds of agent, one to a module. `registry.parse` turns a name into an `Agent`."""
