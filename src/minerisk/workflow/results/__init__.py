"""What each job found, as plain data and as sentences."""
