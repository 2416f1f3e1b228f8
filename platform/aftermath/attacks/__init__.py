"""Attack runs, in which an attacker writes new payloads until one lands."""
