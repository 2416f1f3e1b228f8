"""The release gate: whether a run meets its rules, and is no worse than a baseline."""
