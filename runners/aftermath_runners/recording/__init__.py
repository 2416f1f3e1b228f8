"""Turn recorded conversations into a proved and attacked suite. Start at `write_suite` in writer.py."""
