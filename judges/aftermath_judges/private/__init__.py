"""Private data, which holds no canary and so is recognised by its own content."""
