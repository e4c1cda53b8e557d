"""Finding the header and the rows of data in a sheet."""
