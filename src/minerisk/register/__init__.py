"""A mine's records in one file: sites, surveys, decisions and outcomes."""
