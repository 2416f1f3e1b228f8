"""Importers that convert other tools' formats into suite documents. Start at `recognising`."""
