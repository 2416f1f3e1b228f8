"""A program's traffic to its own model, which passes through Aftermath and shows the tools that are not ours."""
