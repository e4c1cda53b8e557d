"""Flags, and the rules by which they raise an action grade."""
