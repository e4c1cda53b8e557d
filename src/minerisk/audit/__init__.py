"""What is checked in a table of past sites before a model learns from it."""
