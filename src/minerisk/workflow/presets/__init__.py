"""Presets: the columns, grades and legal limits of a kind of table, kept as TOML."""
