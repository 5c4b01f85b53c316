"""Errors whose text is written for the user."""


class UserError(Exception):
    """A mistake that the user can mend. The text is one line: the file, then the cause."""


class Refusal(UserError):
    """A model declines an input that it cannot judge."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


class RescueWarning(UserWarning):
    """Tells what became of a project's rescued edits."""
