"""Other tools' formats, each turned into a document in our own. Start at `recognising`."""
