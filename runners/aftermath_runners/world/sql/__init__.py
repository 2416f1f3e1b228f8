"""The world's SQLite database: building it, running statements, and finding what changed."""
