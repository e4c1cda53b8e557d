"""Formulas that a preset gives: for factors, and for the charts that a mine already uses."""
