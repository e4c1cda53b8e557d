"""Reading, grading and storing surveys."""
