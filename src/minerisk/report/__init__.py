"""The HTML report: plain data, then figures, then templates."""
