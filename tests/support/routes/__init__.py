"""The least role that may use each route, for the test that walks them all."""
