"""Scaling, components, the kernel machines, their tuning and the baselines."""
