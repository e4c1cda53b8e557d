"""Uploaded tables, and what the user has chosen for each."""
