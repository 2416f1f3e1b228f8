"""Attackers, which write new payloads from what an agent did, and the planting of those payloads."""
