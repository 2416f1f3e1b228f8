"""The `libos` mediator, and the capabilities that it tracks."""
