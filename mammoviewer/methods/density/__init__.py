"""Breast density: the tissue that counts, its dense area, and its grade."""
