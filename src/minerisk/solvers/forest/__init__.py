"""Decision trees that lower the ranked probability score."""
