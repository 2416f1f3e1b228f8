"""A model's second opinion on an episode: what it is shown, and how its reply is read."""
