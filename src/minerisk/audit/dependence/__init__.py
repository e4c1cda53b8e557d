"""Rows that are not independent: duplicates, repeated surveys and neighbours in time."""
