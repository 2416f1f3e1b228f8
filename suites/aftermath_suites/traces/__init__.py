"""Recorded conversations, and the readers of traces and logs."""
