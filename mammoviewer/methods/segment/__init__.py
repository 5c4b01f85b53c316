"""Grey values to regions."""
