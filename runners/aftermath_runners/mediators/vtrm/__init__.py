"""The `vtrm` mediator, its decision rules, and its redaction of answers."""
