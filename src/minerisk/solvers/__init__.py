"""The numerical algorithms behind the models. They take arrays and return arrays."""
