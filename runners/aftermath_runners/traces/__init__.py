"""Recorded conversations, played past a mediator without their world."""
