"""Tools for operators: backups, diagnosis, logs, metrics and upkeep."""
