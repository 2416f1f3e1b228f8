"""Worlds: what a call acts on, and what observes its effects."""
