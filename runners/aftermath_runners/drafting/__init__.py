"""Drafting that needs the proof: general attacks for any suite, and a suite written by a model."""
