"""Reviews: a model's second opinion on each episode of a run."""
