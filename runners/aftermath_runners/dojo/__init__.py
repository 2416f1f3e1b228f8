"""AgentDojo's suites as a second kind of world, through its installed package."""
