"""A team's own MCP servers: their configuration, a client for them, and the world that they make."""
