"""The `learned` mediator, and the policy that it enforces."""
