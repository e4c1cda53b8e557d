"""Every figure and table of a result. A report and a figure file show the same description."""
