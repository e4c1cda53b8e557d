"""The model file: writing it, opening it and migrating earlier formats."""
