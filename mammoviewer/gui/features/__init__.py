"""Each module or package here adds itself to the window through install(bench)."""

FIRST = ("cases", "drawing", "files", "viewing")
"""Installed before the others, which may build on them."""
