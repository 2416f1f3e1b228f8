"""Draft a suite from a list of tools, with no model."""
