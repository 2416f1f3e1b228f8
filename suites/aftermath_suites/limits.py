"""Limits on what a suite may hold. docs/uploads.md lists them."""

MB = 1024 * 1024

YAML_BYTES = 4 * MB
TOTAL_BYTES = 32 * MB
FILES = 5_000
PACKS = 100
NESTING = 40
VALUES = 500_000
CASES = 50_000
STEPS = 500
SCHEMA_VALUES = 2_000
PATH_BYTES = 768
PATH_DEPTH = 32
