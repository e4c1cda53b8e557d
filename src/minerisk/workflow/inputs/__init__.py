"""From a table to training data, or to the sites that a model grades."""
