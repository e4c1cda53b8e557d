"""Reading cells as numbers, units and categories."""
