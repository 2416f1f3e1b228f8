"""Models that can be run, and their keys."""
