"""How a time is stored, and how it is shown."""

import datetime


def now() -> str:
    """ISO 8601 in UTC, to the millisecond, so that stored times sort as text."""
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


def local_time(stored: str) -> str:
    """A stored time in this computer's time zone, to the second."""
    return f"{datetime.datetime.fromisoformat(stored).astimezone():%Y-%m-%d %H:%M:%S}"
