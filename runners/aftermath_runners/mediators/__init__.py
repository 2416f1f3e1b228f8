"""Defences between the agent and the world."""
