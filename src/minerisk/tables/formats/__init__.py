"""One reader for each file format: bytes in, a sheet of cells out."""
