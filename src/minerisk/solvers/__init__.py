"""Kernels, SMO and least squares: arrays in, arrays out."""
