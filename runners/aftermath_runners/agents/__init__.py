"""What an agent is to the loop, and the scripted agents."""
