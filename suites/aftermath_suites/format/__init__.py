"""The suite format, as frozen and validated values."""
