"""Choosing a classifier's parameters by a search over cross-validated scores."""
