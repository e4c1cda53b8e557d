"""What would make a site safer: the least change of some factors that lowers its grade."""
