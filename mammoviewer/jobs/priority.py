"""A process's claim on the processor."""

import ctypes
import os
import sys

_NICENESS = 10
_BELOW_NORMAL_PRIORITY_CLASS = 0x4000


def lower() -> None:
    """Put this process behind others for good: raising it again needs an administrator's rights.

    Linux lowers only the calling thread, and those that it starts later.
    """
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, _BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)


def sleep_while_waiting() -> None:
    """Have OpenMP's threads sleep between operations. Call it before torch is imported.

    By default they spin, which makes a network many times slower if another program needs a core.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
