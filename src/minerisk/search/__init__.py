"""Searches that propose batches of points and are told their scores."""
