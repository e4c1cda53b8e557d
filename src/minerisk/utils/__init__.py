"""Array types, safe file writing and thread pools."""
