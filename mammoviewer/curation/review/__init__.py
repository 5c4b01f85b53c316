"""Reviewing what models suggest, least certain first."""
