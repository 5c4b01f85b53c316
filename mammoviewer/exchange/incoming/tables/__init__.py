"""Reading the rows of a table into an import."""
