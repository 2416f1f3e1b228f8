"""What proposes calls: scripts, models and recordings."""
