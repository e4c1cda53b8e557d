"""Scaling, components, the SVM and LS-SVM, their tuning and the baselines."""
