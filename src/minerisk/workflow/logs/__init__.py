"""Reading sensor logs as they are exported, into one table in time order."""
