"""The agent interface that the loop uses, and the scripted agents."""
