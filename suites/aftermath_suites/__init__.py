"""The suite format: reading it, checking it, and making cases from it. Private."""
