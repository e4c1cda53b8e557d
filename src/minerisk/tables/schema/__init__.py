"""What a model needs of a table, and finding it there."""
