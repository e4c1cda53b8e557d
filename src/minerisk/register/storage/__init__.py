"""The SQLite file, and what it holds beside surveys."""
