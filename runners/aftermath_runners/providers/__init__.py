"""Models as agents: one dialect for each provider's API, and the sending that they share."""
