"""The default model: an ensemble of two kernel models and a forest."""
