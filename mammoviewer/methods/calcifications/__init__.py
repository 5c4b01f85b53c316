"""Finding calcifications: particles, and their clusters."""
