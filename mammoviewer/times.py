"""How a time is stored, and how it is shown."""

import datetime


def now() -> str:
    """ISO 8601 in UTC, to the millisecond, so that stored times sort as text."""
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


def local_time(stored: str) -> str:
    """A stored time in this computer's time zone, to the second."""
    return f"{datetime.datetime.fromisoformat(stored).astimezone():%Y-%m-%d %H:%M:%S}"


def zoned_time(stored: str) -> str:
    """`local_time` to the minute and with its offset, for a document that leaves this computer.

    A time that was stored with an offset of its own, as signed reports once were, keeps it.
    """
    time = datetime.datetime.fromisoformat(stored)
    return f"{time if time.utcoffset() else time.astimezone():%Y-%m-%d %H:%M UTC%z}"
