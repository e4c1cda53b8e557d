"""Bytes to typed table to audit, and tables back to files. Knows no model."""
