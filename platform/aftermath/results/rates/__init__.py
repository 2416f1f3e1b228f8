"""What a set of episodes adds up to: measures, standings, and paired differences."""
