"""The `guardrail` mediator, and the description of a service that it asks."""
