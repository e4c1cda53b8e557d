"""Grade mine hazards from a spreadsheet of past sites."""
