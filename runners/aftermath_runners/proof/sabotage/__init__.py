"""Sabotage: playing harmful variations of each reference, to see whether the judge notices."""
