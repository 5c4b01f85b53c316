"""Whole tasks without widgets."""
