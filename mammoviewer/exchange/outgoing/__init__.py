"""From the project to a data set: choose, pseudonymise, split, then write."""
