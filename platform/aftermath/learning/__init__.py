"""Learning a policy from stored runs."""
