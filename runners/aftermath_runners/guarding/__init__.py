"""The guard: mediators deployed in front of real tools, with no database."""
