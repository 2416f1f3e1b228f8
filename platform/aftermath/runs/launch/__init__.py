"""Turning a request for a run into its stored jobs and episodes."""
