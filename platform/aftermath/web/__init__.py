"""The dashboard: its addresses, views, forms and template tags."""
