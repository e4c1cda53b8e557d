"""Training a forecast on a sensor log, replaying and checking it, and running it live."""
