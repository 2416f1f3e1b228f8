"""The leaderboard: ranked rows, limits on harm, the decision, charts and publishing."""
