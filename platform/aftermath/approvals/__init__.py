"""Questions that park an episode until a person answers."""
