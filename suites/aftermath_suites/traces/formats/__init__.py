"""The formats of traces. To add one, add a module here that defines `READER` (see `traces/reader.py`)."""
