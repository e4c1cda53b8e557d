"""The register as files for other people and programs."""
