"""The tools of a suite's world: each turns arguments into accesses and an action."""
