"""Metrics, their intervals and nested validation."""
