"""Proving a suite: playing its own scripts, to show that its checks tell right from wrong."""
