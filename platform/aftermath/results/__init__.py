"""What episodes add up to: leaderboards, comparisons and reports."""
