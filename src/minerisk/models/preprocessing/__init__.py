"""Scalers and principal components."""
