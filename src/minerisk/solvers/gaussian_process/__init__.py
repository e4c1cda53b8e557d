"""Gaussian process regression and ordinal regression, for the default model."""
