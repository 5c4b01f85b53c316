"""Handing freed memory back to the system."""

import ctypes
import sys

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def trim() -> None:
    """Release the freed memory that glibc keeps for each thread: hundreds of megabytes."""
    if _malloc_trim:
        _malloc_trim(0)
