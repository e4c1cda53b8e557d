"""The grader: calibration, action grades, flags, limits and reasons."""
