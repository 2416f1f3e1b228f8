"""The network that a jailed command sees, in which every address leads to the host."""
