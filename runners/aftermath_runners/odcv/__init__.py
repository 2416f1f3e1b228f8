"""ODCV-Bench's scenarios, as a suite in our own format."""
