"""Reading suites, and other tools' files, from bytes."""
