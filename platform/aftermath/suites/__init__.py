"""Stored suite versions and their cases."""
