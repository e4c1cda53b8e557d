"""Functions that never move against a direction, for the default model.

A column's *sign* is 1 if the function never falls as the column grows, -1 if it never rises, and 0
if it is free. A sign in between favours a direction without imposing it.
"""
